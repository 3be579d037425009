"""The configuration that `config__get_config` shows: expanded, with defaults, and redacted."""

import logging
import os
import traceback
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.bundle import Bundle
from sourcebook_service.appconfig.bundled import schema_of
from sourcebook_service.appconfig.defaults import with_defaults
from sourcebook_service.appconfig.redaction import Redaction
from sourcebook_service.appconfig.schema import Schema
from sourcebook_service.settings.files import blaming, parse, read_bytes
from sourcebook_service.settings.live import LiveConfig
from sourcebook_service.settings.macros import expand
from sourcebook_service.settings.model import Settings
from sourcebook_service.settings.values import REDACTED, Value, plain

logger = logging.getLogger("sourcebook")


class Shown(NamedTuple):
    value: Value
    json: bytes


class EffectiveConfig:
    """Looks at the source on every call, and redacts it again only when it has changed."""

    def __init__(self, live: LiveConfig) -> None:
        self._live = live
        self._last: tuple[object, Shown] | None = None

    def current(self, bundles: Sequence[Bundle]) -> Shown:
        settings = self._live.settings
        if self._live.app_config:
            with blaming("the application's configuration"):
                value, unaliased = _supplied(self._live.app_config)
                source = msgspec.json.encode(value)
                return self._application(bundles, settings, source, lambda: value, unaliased)
        if path := self._live.app_config_path(settings):
            with blaming("the appConfig file"):
                data = read_bytes(path)
                return self._application(bundles, settings, data, lambda: parse(data, path.suffix))
        return self._cached(settings, lambda: _own(settings, self._live.written))

    def _application(
        self,
        bundles: Sequence[Bundle],
        settings: Settings,
        source: bytes,
        read: Callable[[], Value],
        unaliased: Value = None,
    ) -> Shown:
        schemas = _schemas(bundles)
        return self._cached((source, settings, schemas), lambda: _other(read(), unaliased, settings, schemas))

    def _cached(self, source: object, build: Callable[[], Value]) -> Shown:
        last = self._last
        if last is None or last[0] != source:
            value = build()
            last = self._last = source, Shown(value, msgspec.json.encode(value))
        return last[1]


def _supplied(app_config: Callable[[], object]) -> tuple[Value, Value]:
    """With its fields' aliases, to show, and with their names, since either may be what marks a secret."""
    try:
        supplied = app_config()
        value, unaliased = plain(supplied), plain(supplied, aliases=False)
    except SourcebookError:
        raise
    except Exception as error:
        # Neither the message nor the lines of source, since either can hold the value at fault.
        frames = traceback.extract_tb(error.__traceback__)
        places = " > ".join(f"{frame.filename}:{frame.lineno}" for frame in frames)
        logger.error("app_config raised %s at %s", type(error).__name__, places)
        raise SourcebookError(
            f"app_config raised {type(error).__name__}. The server's log says where."
        ) from None
    if not isinstance(value, dict | list):
        raise SourcebookError("app_config must return a mapping, a dataclass or a model of the settings.")
    return value, unaliased


def _schemas(bundles: Sequence[Bundle]) -> list[Schema]:
    """Those of every loaded bundle, since any version of a project might be the one that is running."""
    schemas = []
    for bundle in bundles:
        try:
            schema = schema_of(bundle)
        except SourcebookError:
            continue
        if schema:
            schemas.append(schema)
    return schemas


def _describing(value: Value, schemas: list[Schema]) -> Schema | None:
    """The only schema that knows most of the configuration's top-level keys."""
    names = set(value) if isinstance(value, dict) else set()
    fitting = [schema for schema in schemas if 2 * len(names & schema.top.children.keys()) >= len(names)]
    return fitting[0] if fitting and all(schema.root == fitting[0].root for schema in fitting) else None


def _other(written: Value, unaliased: Value, settings: Settings, schemas: list[Schema]) -> Value:
    redaction = _redaction(settings)
    redaction.learn(unaliased)
    redaction.learn(written)
    # Once as the application sees it, to learn the secrets that placeholders add up to.
    redaction.learn(expand(written, {}))
    value = expand(written, {}, redaction.hides_placeholder)
    if schema := _describing(value, schemas):
        value = with_defaults(value, schema.top)
    return redaction.apply(value)


def _own(settings: Settings, written: Value) -> Value:
    redaction = _redaction(settings)
    redaction.learn(written)
    expanded = expand(written, os.environ, redaction.hides_placeholder)
    return redaction.apply(_overlaid(plain(settings), expanded))


def _overlaid(parsed: Value, expanded: Value) -> Value:
    """The settings as parsed, except where a secret placeholder went into one."""
    if isinstance(parsed, dict) and isinstance(expanded, dict):
        return {key: _overlaid(item, expanded.get(key)) for key, item in parsed.items()}
    return expanded if REDACTED in str(expanded) else parsed


def _redaction(settings: Settings) -> Redaction:
    redaction = Redaction()
    redaction.learn([{"apiKeys": list(settings.api_keys)}, {"apiKey": settings.helpagent.api_key}])
    redaction.learn_environment(os.environ)
    return redaction
