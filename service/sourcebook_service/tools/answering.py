"""Settles which projects a call is about, and has its tool answer for them."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from msgspec.structs import replace

from sourcebook_indexer.base.errors import DamagedBundle, SourcebookError, quoted
from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.library.projects import Projects
from sourcebook_service.tools.code.source import snapshot_path
from sourcebook_service.tools.tool import A, Arguments, Context, ProjectArguments, R, Tool

PLACES = ("id", "path", "start", "name")
"""The arguments that take an id or a path from an earlier reply."""
ADDRESS = lazy_regex(r"\[(\S+@\S+)\] +(.*)|(.+?@[^/\\]+)[/\\](.*)", re.DOTALL)
LISTED_CHOICES = 12


def answer(tool: Tool[A, R], context: Context, arguments: A) -> R:
    if not isinstance(arguments, ProjectArguments):
        return tool.run(context, arguments)
    try:
        arguments = _unlabelled(context.projects, arguments)
        if context.projects.is_live and arguments.project:
            # Waiting for a package's build does not count against a time limit.
            context.projects.pick(arguments.project)
            context = replace(context, arrived=time.monotonic())
        if tool.across and (context.projects.several or context.projects.has_installed_packages):
            module, name = tool.across.by.split(":")
            across: Callable[..., R] = getattr(import_module(f"{__package__}.across.{module}"), name)
            return across(tool, context, arguments)
        if not arguments.project and context.projects.has_choice:
            arguments = replace(arguments, project=_only_holder(context.projects, arguments))
        return tool.run(context, arguments)
    except SourcebookError as error:
        say_where(error, context, arguments)
        raise


def say_where(error: SourcebookError, context: Context, arguments: Arguments) -> None:
    """Where another bundle might have answered, an error says which one it is about, as a result does."""
    projects = context.projects
    has_choice = (projects.several or projects.hides_library) and not isinstance(error, DamagedBundle)
    if has_choice and isinstance(arguments, ProjectArguments):
        with suppress(SourcebookError):
            label = projects.pick(arguments.project).label
            if projects.hides_library:
                label += ", the bundle in ./build. For the library's, use --index NAME"
            if label not in str(error):
                error.args = (f"{error}\n[Looked in {label}.]",)


def _unlabelled(projects: Projects, arguments: Any) -> Any:
    """Takes `name@version/path` and `[name@version] path`, as replies write them, and a traceback's path."""
    if not arguments.project and (found := projects.installed_at(getattr(arguments, "path", ""))):
        return replace(arguments, project=found[0], path=found[1])
    for field in PLACES:
        if "@" in (typed := getattr(arguments, field, "")):
            label, place = split_address(typed, projects)
            if label and (projects.knows(label) or projects.has_installed(label)):
                arguments = replace(arguments, project=label, **{field: place.removeprefix(f"{label}/")})
    return arguments


def split_address(typed: str, projects: Projects | None = None) -> tuple[str, str]:
    """The label, if any, and the rest. A version may hold slashes of its own, as `release/2` does."""
    loaded = (bundle.label for bundle in (projects.bundles if projects else ()))
    if label := max((each for each in loaded if typed.startswith(f"{each}/")), key=len, default=""):
        return label, typed[len(label) + 1 :]
    found = ADDRESS.fullmatch(typed)
    return (found[1] or found[3], found[2] or found[4] or "") if found else ("", typed)


def _only_holder(projects: Projects, arguments: Any) -> str:
    """The project that has the id or the path; or none, for the tool to ask."""
    id, path = getattr(arguments, "id", ""), getattr(arguments, "path", "")
    if not (id or path):
        return ""
    holders = [bundle for bundle in projects.searched() if holds(bundle, id, path)]
    if len(holders) > 1:
        choices = ", ".join(bundle.label for bundle in holders[:LISTED_CHOICES])
        raise SourcebookError(
            f"{len(holders)} projects have {quoted(id or path)}. "
            f"Set {projects.chosen_with} to one of: {choices}."
        )
    return holders[0].label if holders else ""


def holds(bundle: Bundle, id: str, path: str) -> bool:
    if id:
        return any(map(bundle.docs.identify, (id, id.rpartition("#")[0])))
    return bool(bundle.snapshot.ranges(snapshot_path(bundle.snapshot, path)))
