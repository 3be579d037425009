"""`code__references`: where a name is used."""

import re
import sys
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import msgspec

from sourcebook_indexer.base.errors import NotFound, SourcebookError, quoted
from sourcebook_service.tools.code.definitions import MAX_NAME_CHARACTERS, lookup_in
from sourcebook_service.tools.code.source import existing_path, left_out, source_of
from sourcebook_service.tools.paging import Offset, byte_length, page_entries
from sourcebook_service.tools.tool import (
    PLAIN,
    Across,
    Command,
    Context,
    Notice,
    ProjectArguments,
    Result,
    Style,
    Tool,
)

if TYPE_CHECKING:
    from sourcebook_indexer.symbols.references import Reference

BY_NAME_ALONE = "These match by name alone:"


class ReferencesArguments(ProjectArguments, frozen=True, kw_only=True):
    name: Annotated[
        str, msgspec.Meta(max_length=MAX_NAME_CHARACTERS, description="get, Client.get or Foo::bar")
    ]
    path: Annotated[str, msgspec.Meta(description="Only uses in this file or folder")] = ""
    limit: Annotated[int, msgspec.Meta(ge=1, le=1000, description="Most uses")] = 40
    offset: Offset = 1


class Uses(Result, kw_only=True):
    name: str
    references: list["Reference"]


def _run(context: Context, arguments: ReferencesArguments) -> Uses:
    # Listing the tools should not wait for numpy.
    from sourcebook_indexer.symbols.references import References

    bundle, snapshot = source_of(context, arguments.project)
    under = existing_path(context, bundle, snapshot, arguments.path)
    lookup, grep = lookup_in(context, bundle), context.spell("code__grep")
    if not (name := lookup.read(arguments.name)):
        raise SourcebookError(
            f"{quoted(arguments.name)} is not a name such as get, Client.get or Foo::bar. "
            f"Use {grep} for patterns."
        )
    references, offset = References(lookup, name, under), arguments.offset
    wanted = min(offset + arguments.limit, sys.maxsize)
    if not (found := list(islice(references, wanted))):
        where = f" in {quoted(under)}" if under else ""
        homes = [f" It is defined at {each.path}:{each.symbol.line}." for each in references.definitions[:1]]
        raise NotFound(
            f"no use of {quoted(name)}{where}.{''.join(homes)} {grep} also finds it in comments, strings and "
            f"other languages.{left_out(context, bundle, under, code=True)}"
        )
    page, notice = page_entries(
        found,
        "uses",
        offset=offset,
        limit=arguments.limit,
        room=context.room() - byte_length(BY_NAME_ALONE),
        size=lambda use: byte_length(use.path + use.text + use.within) + len(":1234567:   (in )\n"),
    )
    if len(found) == wanted:
        last = offset - 1 + len(page)
        notice = Notice(f"Showing uses {offset}-{last}; there are more", {"offset": last + 1})
    return Uses(project=bundle.label, name=name.last, references=page, notice=notice)


def _lines(uses: Uses, style: Style = PLAIN) -> Iterator[str]:
    word, was_confirmed = re.compile(rf"(?<!\w){re.escape(uses.name)}(?!\w)"), True
    for use in uses.references:
        if was_confirmed and not (was_confirmed := use.confirmed):
            yield style.paint(BY_NAME_ALONE, "remark")
        place = f"{style.paint(use.path, 'place')}:{style.paint(str(use.line), 'number')}"
        text = style.mark(use.text, (found.span() for found in word.finditer(use.text)))
        yield f"{place}: {text}" + (use.within and style.paint(f"  (in {use.within})", "aside"))


REFERENCES = Tool(
    name="code__references",
    description=(
        "Find where a name is used, and in which definition: callers, or examples. "
        "Unlike grep, it skips comments and strings."
    ),
    arguments=ReferencesArguments,
    run=_run,
    render=lambda uses: "\n".join(_lines(uses)),
    show=_lines,
    across=Across(hits="references", named_by="name", order=lambda use: not use.confirmed),
    command=Command(
        "NAME [PATH]",
        "Show where NAME is used.\n\n"
        "NAME is plain or qualified (get, Client.get, Foo::bar). "
        "PATH limits the search to a folder or a file.",
        {"limit": "-n"},
    ),
)
