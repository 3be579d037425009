"""`code__grep`."""

import sys
import time
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from sourcebook_indexer.base.errors import NotFound, SourcebookError, quoted
from sourcebook_service.tools.code.browse import MAX_GLOB_CHARACTERS
from sourcebook_service.tools.code.source import existing_file, existing_path, left_out, source_of
from sourcebook_service.tools.tool import Across, Command, Context, Notice, ProjectArguments, Result, Tool

if TYPE_CHECKING:
    from sourcebook_indexer.grep.excerpts import Excerpt

TIME_LIMIT_SECONDS = 10


class GrepArguments(ProjectArguments, frozen=True, kw_only=True):
    pattern: Annotated[str, Meta(max_length=2000, description="RE2 regex, matched within one line")]
    path: Annotated[str, Meta(description="Only this file or folder")] = ""
    glob: Annotated[
        str, Meta(max_length=MAX_GLOB_CHARACTERS, description="Only such files, as *.{c,h}; ! excludes")
    ] = ""
    ignore_case: Annotated[bool, Meta(description="Ignore case")] = False
    literal: Annotated[bool, Meta(description="The pattern is plain text")] = False
    files_only: Annotated[bool, Meta(description="List only the paths")] = False
    context: Annotated[int, Meta(ge=0, le=50, description="Lines around each match")] = 0
    limit: Annotated[int, Meta(ge=1, le=1000, description="Most matches")] = 100
    offset: Annotated[int, Meta(ge=1, description="First match to show, from 1")] = 1
    start: Annotated[str, Meta(description="Only to continue a stopped scan")] = ""


class Matches(Result):
    files_only: bool
    lines: Iterable["Excerpt"]
    """With `files_only`, each file's first match. A list, unless it is streamed."""


def stream_grep(context: Context, arguments: GrepArguments, *, whole_word: bool = False) -> Matches:
    """Searches as `lines` is read, and sets the notice when that ends."""
    return _Search(context, arguments, whole_word).result


def grep(context: Context, arguments: GrepArguments, *, whole_word: bool = False) -> Matches:
    result = stream_grep(context, arguments, whole_word=whole_word)
    result.lines = list(result.lines)
    return result


class _Search:
    """One call: its page of matches, its limits, and what it says when there are none."""

    def __init__(self, context: Context, arguments: GrepArguments, whole_word: bool) -> None:
        # Listing the tools should not wait for numpy.
        from sourcebook_indexer.grep.excerpts import Excerpts
        from sourcebook_indexer.grep.pattern import BadPattern, Pattern
        from sourcebook_indexer.grep.scan import Scan
        from sourcebook_indexer.grep.selection import SelectedFiles

        self._context, self._arguments = context, arguments
        bundle, snapshot = source_of(context, arguments.project)
        try:
            pattern = Pattern(
                arguments.pattern,
                ignore_case=arguments.ignore_case,
                literal=arguments.literal,
                whole_word=whole_word,
            )
        except BadPattern as error:
            raise SourcebookError(
                f"{error} Escape punctuation with \\, or use {context.spell('literal')} for plain text."
            ) from None
        try:
            self._snapshot, self._path = snapshot, existing_path(context, bundle, snapshot, arguments.path)
        except NotFound as error:
            # A script must not take a mistyped path for a pattern that is absent.
            raise SourcebookError(str(error)) from None
        self._globs = [glob for glob in arguments.glob.split("\n") if glob]
        self._selection = SelectedFiles(snapshot, self._path, self._globs)
        start = arguments.start and existing_file(context, bundle, snapshot, arguments.start)
        self._scan = Scan(
            snapshot,
            pattern,
            self._selection,
            first_file=(start and snapshot.number(start)) or 0,
            one_per_file=arguments.files_only,
            # A method would make a cycle, which keeps the search's memory from the next one.
            time_is_up=partial(_time_is_up, context),
        )
        self._excerpts = Excerpts(
            snapshot,
            pattern,
            context=0 if arguments.files_only else arguments.context,
            room=context.room(),
            highlight=context.highlights,
            paths_only=arguments.files_only,
        )
        self.result = Matches(arguments.files_only, (), project=bundle.label)
        self.result.lines = chain.from_iterable(self._page())

    def _page(self) -> Iterator[list["Excerpt"]]:
        excerpts, limit, to_skip, skipped = (
            self._excerpts,
            self._arguments.limit,
            self._arguments.offset - 1,
            0,
        )
        for spans in self._scan.steps():
            if skipped < to_skip:
                passed = list(islice(spans, min(to_skip - skipped, sys.maxsize)))
                if (skipped := skipped + len(passed)) == to_skip:
                    excerpts.skip(passed[-1])
            yield excerpts.take(islice(spans, min(limit - excerpts.matches, sys.maxsize)))
            if excerpts.is_full or next(spans, None):
                shown = excerpts.matches
                self.result.notice = Notice(f"{self._showing(shown)}; more follow", self._resume(shown))
                return
        shown = excerpts.matches
        if files := self._scan.resume_at and self._selection.first_from(self._scan.resume_at):
            self.result.notice = self._stopped(self._snapshot.name(files.start), skipped, shown)
        elif not shown:
            raise self._nothing(skipped)

    def _showing(self, shown: int) -> str:
        offset = self._arguments.offset
        return f"Showing {'files' if self._arguments.files_only else 'matches'} {offset}-{offset + shown - 1}"

    def _resume(self, shown: int) -> dict[str, int | str]:
        start = self._arguments.start
        return {"offset": self._arguments.offset + shown, **({"start": start} if start else {})}

    def _stopped(self, start: str, skipped: int, shown: int) -> Notice:
        found = self._showing(shown) if shown else "Nothing to show so far"
        return Notice(
            f"{found}; the scan stopped at its {TIME_LIMIT_SECONDS} s limit, and later files may match",
            {"offset": self._arguments.offset - skipped, "start": start},
        )

    def _nothing(self, skipped: int) -> SourcebookError:
        arguments, spell = self._arguments, self._context.spell
        if skipped:
            return SourcebookError(f"offset {arguments.offset} is past the end: there are {skipped} matches.")
        if arguments.start:
            return NotFound(f"no more matches from {quoted(arguments.start)} on. The scan is complete.")
        where = f" in {quoted(self._path)}" if self._path else ""
        missing = left_out(
            self._context, self._context.projects.pick(arguments.project), self._path, self._globs
        )
        if self._globs:
            if not self._selection.first_from(0):
                globs = quoted(" ".join(self._globs))
                return NotFound(
                    f"no file{where} matches the glob {globs}. Check it with {spell('code__find')}.{missing}"
                )
            where += f" with the glob {quoted(' '.join(self._globs))}"
        if "\n" in arguments.pattern or (r"\n" in arguments.pattern and not arguments.literal):
            advice = "A match cannot span lines; search for one of them"
        elif r"\|" in arguments.pattern and not arguments.literal:
            advice = r"\| is a literal bar; write alternatives as a|b"
        elif r"\<" in arguments.pattern and not arguments.literal:
            advice = r"\< and \> are literal brackets; write a word's edge as \b"
        elif arguments.ignore_case or "(?i)" in arguments.pattern:
            advice = "Try a shorter pattern"
        else:
            advice = f"Try a shorter pattern, or {spell('ignore_case')}"
        return NotFound(f"no matches for {quoted(arguments.pattern)}{where}. {advice}.{missing}")


def _time_is_up(context: Context) -> bool:
    if context.cancelled and context.cancelled.is_set():
        raise SourcebookError("the search was cancelled.")
    return context.capped and time.monotonic() - context.arrived > TIME_LIMIT_SECONDS


def _render_line(line: "Excerpt") -> str:
    return (
        f"{line.path}:{line.line}: {line.text}" if line.is_match else f"{line.path}-{line.line}- {line.text}"
    )


def render_lines(result: Matches) -> Iterator[str]:
    return (line.path for line in result.lines) if result.files_only else map(_render_line, result.lines)


GREP = Tool(
    name="code__grep",
    description=(
        "Search the exact source of this version, then its documents, for a regex. Use it for identifiers, "
        "error texts and what the docs leave out; then use code__read. Gives path:line: text."
    ),
    arguments=GrepArguments,
    run=grep,
    render=lambda result: "\n".join(render_lines(result)),
    across=Across(hits="lines"),
    command=Command(
        "",
        "Search the source, then the documents, for an RE2 pattern.",
        {
            "ignore_case": "-i",
            "literal": "-F --fixed-strings",
            "files_only": "-l --files-with-matches",
            "context": "-C",
        },
    ),
)
