"""`sourcebook connect`: prints a client's settings, or adds them to its file."""

import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from sourcebook_indexer.base.errors import SourcebookError, did_you_mean, quoted
from sourcebook_indexer.base.platform import IS_WINDOWS
from sourcebook_indexer.library.loader import DEFAULT_FOLDER, Loader
from sourcebook_indexer.sources.installed import ECOSYSTEMS
from sourcebook_indexer.sources.manifests import project_around
from sourcebook_indexer.sources.python.environment import find_environment
from sourcebook_indexer.store.home import bundle_folders, library_home
from sourcebook_indexer.store.manifest import holds_bundle
from sourcebook_service.cli.client_file import add_settings
from sourcebook_service.cli.command import Option, UsageError, command, existing, file_path
from sourcebook_service.cli.output import print_lines, remark, styled
from sourcebook_service.cli.reading import INDEX
from sourcebook_service.cli.serve import DEPS, PYTHON
from sourcebook_service.clients import CLIENTS, Target, key_advice, snippet


@command(
    "CLIENT",
    INDEX,
    DEPS,
    PYTHON,
    Option("--config", "Passed on to `sourcebook serve`.", "FILE", convert=existing(file_path)),
    Option("--mcp-config", "Passed on to `sourcebook serve`.", "FILE", convert=existing(file_path)),
    Option("--url", "Use this running server, instead of starting one on stdio.", "URL"),
    Option("--key", "With --url: send an API key.", name="needs_key"),
    Option("--write", "Add the settings to the client's file, instead of printing them."),
    help=f"Print the settings that connect an MCP client.\n\nCLIENT is one of: {', '.join(CLIENTS)}.",
)
def connect_command(
    client: str,
    indexes: tuple[str, ...],
    deps: Path | None,
    python: str | None,
    config: Path | None,
    mcp_config: Path | None,
    url: str | None,
    needs_key: bool,
    write: bool,
) -> None:
    client = _client_named(client)
    if url is not None:
        if indexes is not INDEX.default or any((deps, python, config, mcp_config)):
            raise UsageError("with --url the running server decides what is served. Add only --key.")
        target = Target(url=_endpoint(url), needs_key=needs_key, windows=IS_WINDOWS)
    elif needs_key:
        raise UsageError("--key goes with --url. A server on stdio asks for no key.")
    else:
        if not (deps or indexes):
            deps = project_around(Path.cwd())
        target = Target(command=_serve_command(indexes, deps, python, config, mcp_config), windows=IS_WINDOWS)
    settings = snippet(client, target)
    if not write:
        remark(settings.instruction)
        print_lines([styled(settings.text)])
        return
    root = deps or project_around(Path.cwd()) or Path.cwd()
    if not (files := [root / name for name in CLIENTS[client].files]):
        raise SourcebookError(
            f"{settings.title} has no file of its own. Leave --write out. {settings.instruction}"
        )
    file, added = next(filter(Path.exists, files), files[0]), CLIENTS[client].settings(target)
    add_settings(file, added)
    print_lines(
        [styled(f"Added Sourcebook to {file}. Restart {settings.title}.{key_advice(target, str(added))}")]
    )


def _client_named(given: str) -> str:
    for name in CLIENTS:
        if _letters(given) in (_letters(name), _letters(CLIENTS[name].title)):
            return name
    hint = did_you_mean(given, CLIENTS) or f" The clients are: {', '.join(CLIENTS)}."
    raise SourcebookError(f"no client {quoted(given)}.{hint}")


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))


def _endpoint(url: str) -> str:
    """The `/mcp` route, given that, the server's root, or `/api/mcp`, which most clients cannot use."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            root = re.sub(r"(/api/mcp|/mcp)?/*$", "", parts.path, count=1)
            return parts._replace(path=f"{root}/mcp", fragment="").geturl()
    raise SourcebookError("--url needs a whole address, such as http://127.0.0.1:8080/mcp.")


def _serve_command(
    indexes: tuple[str, ...],
    deps: Path | None,
    python: str | None,
    config: Path | None,
    mcp_config: Path | None,
) -> list[str]:
    """Every path is absolute, since a client has its own working folder, PATH and variables."""
    if indexes:
        folders = [bundle.folder for bundle in Loader(indexes).projects.bundles]
    elif holds_bundle(DEFAULT_FOLDER):
        folders = [DEFAULT_FOLDER]
    else:
        folders = [] if deps else [library_home()]
        if not deps and not bundle_folders(library_home()):
            remark("The library is empty. Run `sourcebook index SOURCE` before the client starts.")
    paths: list[tuple[str, Path | None]] = [("--index", folder) for folder in folders]
    paths += [("--deps", deps), ("--python", deps and _environment(deps, python))]
    paths += [("--config", config), ("--mcp-config", mcp_config)]
    flags = [word for flag, path in paths if path for word in (flag, str(path.absolute()))]
    return [*_program(), "serve", "--stdio", *flags]


def _program() -> list[str]:
    if (started := sys.argv[0]).endswith("__main__.py"):
        return [sys.executable, "-P", "-m", "sourcebook_service"]
    # On Windows the launcher drops its own extension.
    return [os.path.abspath(shutil.which(f"{started}.exe" if IS_WINDOWS else started) or started)]


def _environment(project: Path, python: str | None) -> Path | None:
    """The Python environment, unless it is the project's `.venv`: a client lacks the shell's variables."""
    ecosystem = ECOSYSTEMS["python"](project, python)
    try:
        location = find_environment(ecosystem).location
    except SourcebookError as error:
        if python:
            raise
        if ecosystem.is_project():
            remark(f"No Python package will be served yet: {error}")
        return None
    return location if python or (ecosystem.is_project() and location != project / ".venv") else None
