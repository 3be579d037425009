"""The settings in force, and the rules for replacing them while the server runs."""

import inspect
import logging
import os
import time
from collections.abc import Callable
from pathlib import Path

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service.settings.addresses import is_local
from sourcebook_service.settings.files import blaming, read_bytes, text_of, yaml_of
from sourcebook_service.settings.model import Settings, read_settings
from sourcebook_service.settings.values import Value

SETTLE_SECONDS = 0.05

logger = logging.getLogger("sourcebook")


class LiveConfig:
    """`loopback` is None when the bind is a host application's; who gets in is then the host's decision."""

    def __init__(
        self,
        path: Path | None,
        *,
        app_config: Callable[[], object] | None = None,
        loopback: bool | None = None,
        has_gateway: bool = False,
        public: bool = False,
    ) -> None:
        if app_config is not None and (not callable(app_config) or inspect.iscoroutinefunction(app_config)):
            raise SourcebookError("app_config must be a plain function that returns the configuration.")
        # Links are left unresolved, since swapping one is a way to change the file.
        self.path = path.absolute() if path else None
        self.app_config = app_config
        self.loopback = loopback
        self._has_gateway = has_gateway
        self._public = public or loopback is None
        self.remedy = ""
        """What the owner must do before other machines are served; empty if they are."""
        self.settings = Settings()
        self.written: Value = None
        """The file behind `settings`, before its placeholders were expanded."""
        self.private_files: tuple[Path, ...] = (self.path,) if self.path else ()
        """Every file that has been live configuration since the start."""
        self._text = ""
        self._seen: bytes | str = b""
        self._awaited: Path | None = None
        """The `appConfig` for want of which the latest change was refused."""
        if self.path is None:
            self.remedy = self._checked_remedy(self.settings, None)
            return
        with blaming(self.path):
            self._seen = read_bytes(self.path)
            self._load(self._seen)

    def app_config_path(self, settings: Settings) -> Path | None:
        if not (self.path and settings.app_config):
            return None
        return self.path.parent / os.path.expanduser(settings.app_config)

    def refresh(self) -> None:
        """Takes up a changed file. A broken one is logged once, and changes nothing."""
        if self.path is None:
            return
        found = _look(self.path)
        if found == self._seen and not (self._awaited and isinstance(_look(self._awaited), bytes)):
            return
        time.sleep(SETTLE_SECONDS)
        if _look(self.path) != found:
            return
        self._seen, self._awaited = found, None
        try:
            if isinstance(found, str):
                raise SourcebookError(found)
            self._load(found)
        except SourcebookError as error:
            logger.error("Keeping the last good configuration; cannot use %s: %s", self.path, error)
        else:
            logger.info("Reloaded %s", self.path)

    def _load(self, data: bytes) -> None:
        text = text_of(data)
        if not text.strip():
            raise SourcebookError("it is empty. Write `{}` in it for the default settings.")
        written = yaml_of(text, typed=False)
        settings = read_settings(written)
        if self._text:
            self._refuse_cut_file(text, written, settings)
        remedy = self._checked_remedy(settings, written)
        if (app_path := self.app_config_path(settings)) and app_path not in self.private_files:
            if isinstance(fault := _look(app_path), str):
                self._awaited = app_path
                raise SourcebookError(f"cannot use its appConfig: {fault}")
            self.private_files = (*self.private_files, app_path)
        self._text, self.written, self.remedy, self.settings = text, written, remedy, settings

    def _refuse_cut_file(self, text: str, written: Value, new: Settings) -> None:
        """The start of a file is often valid YAML, so a loss of protection has to be spelt out."""
        old = self.settings
        given = written if isinstance(written, dict) else {}
        if old.api_keys and "apiKeys" not in given:
            raise SourcebookError(
                "it no longer has apiKeys, and a half-written file must not open the server. "
                "To serve without keys, write `apiKeys: []`."
            )
        if set(new.api_keys) - set(old.api_keys) - _keys_if_continued(text, new):
            raise SourcebookError("it ends inside a new key, as if it were cut. End it with a line break.")
        if self._text.startswith(text) and self._text[len(text) :].strip():
            if old.helpagent.disable and not new.helpagent.disable:
                raise SourcebookError("it ends before helpagent.disable. To turn Help on, set that to false.")
            if self._text.endswith("\n") and not text.endswith("\n") and self._text[len(text)] != "\n":
                raise SourcebookError("it ends inside a line, as if it were cut. End it with a line break.")

    def _checked_remedy(self, settings: Settings, written: Value) -> str:
        """Refuses settings under which other machines would get in without the owner's decision."""
        if settings.api_keys:
            return ""
        if self._has_gateway or settings.helpagent.url:
            feature = "the gateway's tools" if self._has_gateway else "the helpagent.url endpoint"
            remedy = f"anyone could use {feature}. Set apiKeys in the --config file."
        elif self._public or (isinstance(written, dict) and "apiKeys" in written):
            return ""
        else:
            remedy = (
                "anyone could read the documents and source. Set apiKeys in the --config file. "
                "To serve everyone, pass --public or write `apiKeys: []`."
            )
        if self.loopback is False:
            raise SourcebookError(f"the server listens beyond loopback, so {remedy}")
        if not all(map(is_local, settings.allowed_hosts)):
            raise SourcebookError(f"allowedHosts names another machine, so {remedy}")
        return remedy


def _look(path: Path) -> bytes | str:
    """The file's bytes, or why it cannot be read. Times and inodes can repeat where content does not."""
    try:
        return read_bytes(path)
    except SourcebookError as error:
        return str(error)


def _keys_if_continued(text: str, settings: Settings) -> set[str]:
    """The keys that the file would hold if one more character arrived. A finished key is still among them."""
    try:
        return set(read_settings(yaml_of(text + "x", typed=False)).api_keys)
    except SourcebookError:
        return set(settings.api_keys)
