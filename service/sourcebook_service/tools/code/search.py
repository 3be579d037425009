"""`code__search`: ranked search of the source, in plain words."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from sourcebook_indexer.base.errors import NotFound, SourcebookError, quoted
from sourcebook_service.tools.code.browse import MAX_GLOB_CHARACTERS
from sourcebook_service.tools.code.source import existing_path, left_out, source_of
from sourcebook_service.tools.guesses import Also, missing_words
from sourcebook_service.tools.paging import byte_length
from sourcebook_service.tools.tool import (
    PLAIN,
    SHORT_REPLY_BYTES,
    Across,
    Command,
    Context,
    Notice,
    ProjectArguments,
    Result,
    Style,
    Tool,
)


class CodeSearchArguments(ProjectArguments, frozen=True, kw_only=True):
    query: Annotated[str, Meta(description="What the code does, in plain words")]
    also: Also = ""
    path: Annotated[str, Meta(description="Only this file or folder")] = ""
    glob: Annotated[str, Meta(max_length=MAX_GLOB_CHARACTERS, description="As for code__grep")] = ""
    max_results: Annotated[int, Meta(ge=1, le=25, description="Most hits")] = 5


class HitLine(Struct, gc=False, omit_defaults=True):
    line: int
    text: str
    spans: Sequence[tuple[int, int]] = ()
    """The characters that match, if the context `highlights`."""


class Extent(Struct, gc=False):
    first_line: int
    last_line: int
    name: str
    """Of the definition that opens it; empty when none does."""


class SourceHit(Extent):
    path: str
    lines: list[HitLine]
    others: list[Extent]
    """The file's other strong matches."""
    score: float


class CodeSearchResult(Result, kw_only=True):
    hits: list[SourceHit]
    remarks: list[str]


def search_code(context: Context, arguments: CodeSearchArguments) -> CodeSearchResult:
    if not arguments.query.strip():
        raise SourcebookError("the query is empty. Say in a few words what the code does.")
    bundle, snapshot = source_of(context, arguments.project)
    path = existing_path(context, bundle, snapshot, arguments.path)
    globs = [glob for glob in arguments.glob.split("\n") if glob]
    found = bundle.code.search(
        arguments.query, arguments.max_results, also=arguments.also, view=snapshot, path=path, globs=globs
    )
    query = found.query
    remarks = [
        f'No file has "{typed}"; searched for "{meant}".' for typed, meant in query.corrections.items()
    ]
    remarks += missing_words(context, [bundle], query, found.guesses, in_docs=False)
    if not found.hits:
        wider = "Try other words" + (" or fewer filters" if path or globs else "")
        raise NotFound(
            f"no source matches {quoted(arguments.query)}. {wider}, or {context.spell('code__grep')} for "
            f"exact text.{left_out(context, bundle, path, globs, code=True)}"
        )
    result = CodeSearchResult(project=bundle.label, hits=[], remarks=remarks)
    marker = context.highlights and query.marker()
    for hit in found.hits:
        lines = [HitLine(line, text, marker.spans(text) if marker else ()) for line, text in hit.lines]
        others = [Extent(each.first_line, each.last_line, each.name) for each in hit.runners_up]
        extent = hit.chunk.first_line, hit.chunk.last_line, hit.chunk.name
        result.hits.append(SourceHit(*extent, hit.path, lines, others, hit.score))
    while len(result.hits) > 1 and byte_length(_render(result)) > context.room(SHORT_REPLY_BYTES):
        result.hits.pop()
        result.notice = Notice(f"Showing {len(result.hits)} of {len(found.hits)} hits to fit")
    return result


def _lines(result: CodeSearchResult, style: Style = PLAIN) -> Iterator[str]:
    def titled(place: str, extent: Extent) -> str:
        lines = style.paint(f"{place}{extent.first_line}-{extent.last_line}", "place")
        return lines + (style.paint(f" — {extent.name}") if extent.name else "")

    for remark in result.remarks:
        yield style.paint(remark, "remark")
    for number, hit in enumerate(result.hits, 1):
        yield f"{number}. {titled(f'{hit.path}:', hit)}"
        for each in hit.lines:
            yield f"   {style.paint(str(each.line), 'number')}: {style.mark(each.text, each.spans)}"
        for other in hit.others:
            yield f"   + {titled('', other)}"


def _render(result: CodeSearchResult) -> str:
    return "\n".join(_lines(result))


SEARCH_CODE = Tool(
    name="code__search",
    description="Find where something is implemented when you lack its name. Then use code__read.",
    arguments=CodeSearchArguments,
    run=search_code,
    render=_render,
    show=_lines,
    across=Across(hits="hits", named_by="query"),
    command=Command(
        "QUERY...", "Search the source. QUERY says in plain words what the code does.", {"max_results": "-n"}
    ),
)
