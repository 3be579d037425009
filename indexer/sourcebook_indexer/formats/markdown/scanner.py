"""Scans Markdown with markdown-it's block parser, extended for the dialects and kept linear."""

import re
from collections.abc import Callable
from typing import cast

from markdown_it import MarkdownIt, rules_block
from markdown_it.parser_block import RuleFuncBlockType

from sourcebook_indexer.formats.blocks import MAX_NESTING, Declarations, Page, Table
from sourcebook_indexer.formats.front_matter import read_front_matter
from sourcebook_indexer.formats.markdown import dialects
from sourcebook_indexer.formats.markdown.components import component
from sourcebook_indexer.formats.markdown.inline import MarkdownInline
from sourcebook_indexer.formats.markdown.state import State

Rule = Callable[[State, int, int, bool], bool]

_DIALECT_RULES: dict[str, tuple[Rule, ...]] = {
    "!": (dialects.indented_container,),
    "?": (dialects.indented_container,),
    "=": (dialects.indented_container,),
    ":": (dialects.fenced_container, dialects.definition),
    "/": (dialects.fenced_container,),
    "`": (dialects.fenced_container,),
    "[": (dialects.definition,),
    "<": (dialects.instruction, component),
    "{": (component,),
    "$": (dialects.formula,),
    "(": (dialects.instruction,),
    "-": (dialects.instruction,),
    "*": (dialects.instruction,),
    "i": (dialects.module_code,),
    "e": (dialects.module_code,),
}
_CELL_BORDER = re.compile(r"(?<!\\)\|")


def scan_markdown(text: str, is_mdx: bool = False) -> Page:
    metadata, start = read_front_matter(text)
    first_row = text.count("\n", 0, start)
    body = "\n" * first_row + text[start:].replace("\r", " ") + "\n"
    state = State(body, _PARSER, is_mdx)
    _PARSER.block.tokenize(state, first_row, state.lineMax)
    state.close_containers(deeper_than=-1)
    references = {label: found["href"] for label, found in state.env.get("references", {}).items()}
    inline = MarkdownInline(Declarations(references, closed_tags=sorted(state.closed_tags)))
    return Page(state.blocks, inline, metadata, first_row)


def _dialect(state: State, line: int, end: int, silent: bool) -> bool:
    if state.level >= 2 * MAX_NESTING and not silent:
        # markdown-it's own limit would drop the text.
        return rules_block.paragraph(state, line, end, silent)
    for rule in _DIALECT_RULES.get(state.src[state.bMarks[line] + state.tShift[line]], ()):
        if not state.is_code_block(line) and rule(state, line, end, silent):
            return True
    return False


def _plain_paragraph(state: State, line: int, end: int, silent: bool) -> bool:
    """A short cut for the commonest block: lines that start with a letter, up to a blank one."""
    source, starts, shifts, stop = state.src, state.bMarks, state.tShift, line
    while stop < end and source[starts[stop] + shifts[stop]].isalpha():
        stop += 1
    if stop == line or not state.isEmpty(stop) or state.is_code_block(line):
        return False
    state.add_paragraph(line, "\n".join(map(state.text_of, range(line, stop))).rstrip())
    state.line = stop
    return True


def _indented_text(state: State, line: int, end: int, silent: bool) -> bool:
    """Between tags, a list or paragraph may be indented as deep as code; its own margin then counts."""
    if state.sCount[line] - state.blkIndent < 4:
        return False
    outer, state.blkIndent = state.blkIndent, state.sCount[line]
    rules = rules_block.list_block, rules_block.reference, rules_block.heading, rules_block.paragraph
    is_read = any(rule(state, line, end, silent) for rule in rules)
    state.blkIndent = outer
    return is_read


def _blockquote(state: State, line: int, end: int, silent: bool) -> bool:
    """Keeps markdown-it from looking past the marked lines, which it would do again for each quote."""
    stop = line
    while stop < end and state.src[state.bMarks[stop] + state.tShift[stop]] == ">":
        stop += 1
        if silent:
            break
    return stop > line and rules_block.blockquote(state, line, stop, silent)


def _table(state: State, line: int, end: int, silent: bool) -> bool:
    """markdown-it's table, without three tokens for every cell, present or missing."""
    is_table = rules_block.table(state, line, end, True)
    if silent or not is_table:
        return is_table
    enders = state.md.block.ruler.getRules("blockquote")
    stop = line + 2
    while stop < end and not state.isEmpty(stop) and state.sCount[stop] >= state.blkIndent:
        if state.text_of(stop)[0] != "|" and any(ends(state, stop, end, True) for ends in enders):
            break
        stop += 1
    rows = [line, *range(line + 2, stop)]
    texts = [state.text_of(row).strip().removeprefix("|") for row in rows]
    cells = [[cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(text)] for text in texts]
    state.blocks.append(Table(line, [row if row[-1] else row[:-1] for row in cells], rows=rows))
    state.line = stop
    return True


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 4 * MAX_NESTING}).enable("table").disable("html_block")
    ruler = parser.block.ruler
    blocks = ["paragraph", "reference", "blockquote", "list"]
    ruler.at("table", cast(RuleFuncBlockType, _table), {"alt": blocks[:2]})
    ruler.at("blockquote", cast(RuleFuncBlockType, _blockquote), {"alt": blocks})
    ruler.before("table", "dialect", cast(RuleFuncBlockType, _dialect), {"alt": blocks})
    ruler.before("table", "plain_paragraph", cast(RuleFuncBlockType, _plain_paragraph))
    ruler.before("list", "indented_text", cast(RuleFuncBlockType, _indented_text))
    # Compiled now, since threads share the parser.
    ruler.getRules("")
    return parser


_PARSER = _parser()
