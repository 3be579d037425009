"""`sourcebook grep`, which takes ripgrep's flags beside the tool's arguments, and prints as it searches."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec

from sourcebook_indexer.grep.syntax import escape
from sourcebook_service.cli.command import Option, UsageError
from sourcebook_service.cli.reading import Reader, open_projects, tool_command, typed_arguments
from sourcebook_service.tools.code.grep import GREP, Matches, grep, render_lines, stream_grep
from sourcebook_service.tools.tool import Style


@tool_command(
    GREP,
    Option("-e --regexp", "One that may start with a dash. Repeatable.", "PATTERN", default=()),
    Option("-w --word-regexp", "Match whole words only."),
    Option("-g --glob", "Only such files; ! excludes. Repeatable.", "GLOB", default=()),
    Option("-n --line-number", "Lines are always numbered."),
    without=["pattern", "path", "glob", "start"],
)
def _grep_command(
    *operands: str,
    line_number: bool,
    regexp: tuple[str, ...],
    word_regexp: bool,
    glob: tuple[str, ...],
    indexes: tuple[str, ...],
    as_json: bool,
    **typed: Any,
) -> None:
    patterns, paths = (regexp, operands) if regexp else (operands[:1], operands[1:])
    if not patterns:
        raise UsageError("PATTERN is missing.")
    if len(paths) > 1:
        raise UsageError("Give one PATH. Quote a pattern that has spaces, and pick files with -g 'GLOB'.")
    typed |= {"pattern": patterns[0], "path": "".join(paths), "glob": "\n".join(glob)}
    if len(patterns) > 1:
        is_literal = typed.pop("literal")
        typed["pattern"] = "|".join(f"(?:{escape(one) if is_literal else one})" for one in patterns)
    arguments = typed_arguments(GREP, typed)
    tool = msgspec.structs.replace(
        GREP,
        # Streamed, so that the first lines come at once and a closed pipe ends the search.
        run=partial(grep if as_json else stream_grep, whole_word=word_regexp),
        show=partial(_lines, with_gaps=arguments.context > 0),
    )
    Reader(open_projects(indexes, arguments.project), as_json).answer(tool, arguments, highlights=as_json)


# With -e, the one operand is the PATH.
grep_command = msgspec.structs.replace(_grep_command, operands="PATTERN [PATH]", counts_operands=False)


def _lines(result: Matches, style: Style, *, with_gaps: bool) -> Iterator[str]:
    return _under_headings(result, style, with_gaps) if style.is_terminal else render_lines(result)


def _under_headings(result: Matches, style: Style, with_gaps: bool) -> Iterator[str]:
    path, following = None, 0
    for line in result.lines:
        if line.path != path:
            if path and not result.files_only:
                yield ""
            yield style.paint(line.path, "place")
        elif with_gaps and line.line != following:
            yield "--"
        path, following = line.path, line.line + 1
        if not result.files_only:
            number = style.paint(str(line.line), "number")
            yield f"{number}{':' if line.is_match else '-'} {style.mark(line.text, line.highlights)}"
