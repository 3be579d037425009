"""`sourcebook connect`: prints a client's settings, and changes no file."""

import os
import re
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import click
from click.core import ParameterSource

from sourcebook_indexer.base.errors import SourcebookError, did_you_mean, quoted
from sourcebook_indexer.library.shelf import DEFAULT_FOLDER, Shelf
from sourcebook_indexer.store.home import bundle_folders, library_folder, library_home
from sourcebook_indexer.store.manifest import holds_bundle
from sourcebook_service.cli.output import print_lines, remark, styled
from sourcebook_service.cli.reading import index_option
from sourcebook_service.clients import CLIENTS, Target, snippet

STDIO_OPTIONS = ("indexes", "deps", "python", "config", "mcp_config")

File = click.Path(exists=True, dir_okay=False, path_type=Path)
Folder = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("connect", epilog=f"CLIENT is one of: {', '.join(CLIENTS)}.")
@click.argument("client")
@index_option
@click.option(
    "--deps",
    type=Folder,
    is_flag=False,
    flag_value=".",
    metavar="[FOLDER]",
    help="Pin a project's direct Python dependencies at their installed versions.",
)
@click.option("--python", metavar="INTERPRETER", help="Whose packages. Default: $VIRTUAL_ENV, else ./.venv.")
@click.option("--config", type=File, help="Passed on to `sourcebook serve`.")
@click.option("--mcp-config", type=File, help="Passed on to `sourcebook serve`.")
@click.option("--url", help="Use this running server, instead of starting one on stdio.")
@click.option("--key", "needs_key", is_flag=True, help="With --url: send an API key.")
def connect_command(
    client: str,
    indexes: tuple[str, ...],
    deps: Path | None,
    python: str | None,
    config: Path | None,
    mcp_config: Path | None,
    url: str | None,
    needs_key: bool,
) -> None:
    """Print the settings that connect an MCP client."""
    client = _client_named(client)
    if url is not None:
        source_of = click.get_current_context().get_parameter_source
        if any(source_of(name) is ParameterSource.COMMANDLINE for name in STDIO_OPTIONS):
            raise click.UsageError("with --url the running server decides what is served. Add only --key.")
        target = Target(url=_endpoint(url), needs_key=needs_key)
    elif needs_key:
        raise click.UsageError("--key goes with --url. A server on stdio asks for no key.")
    else:
        folders = [bundle.folder for bundle in Shelf(indexes).projects.bundles] if indexes else []
        folders += _dependency_folders(deps, python) if deps else []
        paths = [("--index", folder) for folder in dict.fromkeys(folders or [_default_folder()])]
        target = Target(command=_serve_command([*paths, ("--config", config), ("--mcp-config", mcp_config)]))
    settings = snippet(client, target)
    remark(settings.instruction)
    print_lines([styled(settings.text)])


def _client_named(given: str) -> str:
    for name in CLIENTS:
        if name.replace("-", "") == "".join(filter(str.isalpha, given.lower())):
            return name
    hint = did_you_mean(given, CLIENTS) or f" The clients are: {', '.join(CLIENTS)}."
    raise SourcebookError(f"no client {quoted(given)}.{hint}")


def _endpoint(url: str) -> str:
    """The `/mcp` route, given that, the server's root, or `/api/mcp`, which most clients cannot use."""
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            root = re.sub(r"(/api/mcp|/mcp)?/*$", "", parts.path, count=1)
            return parts._replace(path=f"{root}/mcp", fragment="").geturl()
    raise SourcebookError("--url needs a whole address, such as http://127.0.0.1:8080/mcp.")


def _serve_command(options: list[tuple[str, Path | None]]) -> list[str]:
    """Every path is absolute, since a client has its own working folder and PATH."""
    program = os.path.abspath(shutil.which(sys.argv[0]) or sys.argv[0])
    flags = [word for flag, path in options if path for word in (flag, str(path.absolute()))]
    return [program, "serve", "--stdio", *flags]


def _default_folder() -> Path:
    if holds_bundle(DEFAULT_FOLDER):
        return DEFAULT_FOLDER
    if not bundle_folders(library_home()):
        remark("The library is empty. Run `sourcebook index SOURCE` before the client starts.")
    return library_home()


def _dependency_folders(project: Path, python: str | None) -> list[Path]:
    from sourcebook_indexer.sources.openers import direct_dependencies, open_source

    interpreter = ["--python", python] if python else []
    remedy = f"Run `{shlex.join(['sourcebook', 'index', '--deps', str(project), *interpreter])}` first."
    folders = []
    for source in direct_dependencies(project, python):
        try:
            with open_source(source, python=python) as dependency:
                folder = library_folder(dependency.name, dependency.version)
        except SourcebookError as error:
            remark(f"Leaving out {source}: {error}")
            continue
        if holds_bundle(folder):
            folders.append(folder)
        else:
            remark(f"Leaving out {dependency.name}@{dependency.version}, which is not indexed. {remedy}")
    if not folders:
        raise SourcebookError(f"none of the dependencies of {project} is in the library. {remedy}")
    return folders
