"""markdown-it rules for the blocks that MkDocs, Docusaurus, VitePress, MyST and MDX add to Markdown.

Each takes the state, a line, the end of the enclosing block and `silent`, which asks only whether
the line would end a paragraph.
"""

import re

from sourcebook_indexer.formats.blocks import (
    ADMONITIONS,
    CLOSE,
    Caption,
    Code,
    Include,
    Label,
    Paragraph,
    Quote,
    Stub,
)
from sourcebook_indexer.formats.commonmark import code_span
from sourcebook_indexer.formats.markdown import tags
from sourcebook_indexer.formats.markdown.state import RST_DIRECTIVE, State
from sourcebook_indexer.formats.rst.directives import VERSION_NOTES

_IMPORT = re.compile(r"""import (?:[\w*{][^'";]{0,1000}?\sfrom )?(["'])[^"'\n]++\1;? *+(?://.*)?$""", re.M)
_DEFAULT_IMPORT = re.compile(r"""\bimport (\w++)(?:, *+\{[^{}]*+\})? from ++["']([^"'\n]++)""")
_EXPORT = re.compile(r"export (?:(?:const|let|var|default|function|async)\b|[{*])")
_ADMONITION = re.compile(r"""(?:!!!|\?\?\?\+?) ?([\w-]++)(?:[^"]*+"(.*)"|(.*))\s*$""")
_TAB = re.compile(r"""===[+!]{0,2} ++["'](.*)["']\s*$""")
_CONTAINER = re.compile(r"(:{3,}+|/{3,}+) *+(?:\{?([A-Za-z][\w.:-]*+)\}?(.*))?$")
# Pandoc's and Quarto's `::: {.callout-note title="Hot"}`.
_DIVISION = re.compile(r"(:{3,}+) *+\{(?=[.#]|[\w-]++=)(?:#\S++ )?(?:\.([a-z][\w-]*+))?(.*)\}")
_FENCED_DIRECTIVE = re.compile(r"(`{3,}+)(?:\{([\w:-]++)\}(.*)|(mdx-code-block))? *+$")
_DEFINITION = re.compile(r": {1,3}(?=\S)|:\t(?=\S)")
_FOOTNOTE = re.compile(r"\[\^([^\s\]]++)\]: *+(?=\S)")
_INSTRUCTION = re.compile(r"\((?P<label>[^\s()]++)\)=$|(?P<form>-++8<-++|<<<) (?P<file>\S.*)|\*\[[^\]]++\]: ")
_DIRECTIVE_OPTION = re.compile(r":[\w-]++:(?: |$)")
_HOLDS_MARKDOWN = re.compile(r"details|dropdown|tab|tab-item|example|card|figure|glossary|version\w+")
_DESCRIBES_OBJECT = re.compile(r"(?:py|c|cpp|js|std):\w+|option|envvar|confval|function|class|method")


def indented_container(state: State, line: int, end: int, silent: bool) -> bool:
    """MkDocs' `!!! note "Title"`, `??? note` and `=== "Tab"`."""
    text = state.text_of(line)
    admonition = _ADMONITION.match(text)
    opener = admonition or _TAB.match(text)
    if not opener or silent:
        return bool(opener)
    if admonition:
        kind = admonition[1].lower()
        state.blocks.append(Quote(line, kind))
        title = (
            admonition[2] or (admonition[3] or "").strip() or ("" if kind in ADMONITIONS else kind.title())
        )
    else:
        title = opener[1]
    state.blocks.extend([Caption(line, title)] if title else [])
    _read_indented(state, line + 1, end, state.sCount[line])
    state.blocks.extend([CLOSE] if admonition else [])
    return True


def definition(state: State, line: int, end: int, silent: bool) -> bool:
    """A definition list's `: text`, which makes a term of the line above, or a footnote's text."""
    text = state.text_of(line)
    marker = _DEFINITION.match(text) or _FOOTNOTE.match(text)
    if not marker or silent:
        return bool(marker)
    blocks = state.blocks
    if text[0] == "[":
        blocks.append(Caption(line, f"\\[{marker[1]}\\]"))
    elif blocks and type(term := blocks[-1]) is Paragraph and term.text.count("\n") < 3:
        blocks[-1:] = [Caption(term.row, each, is_term=True) for each in term.text.split("\n")]
    # As markdown-it does for a list item, the line is made to start after its marker.
    start, shift, margin = state.bMarks[line], state.tShift[line], state.sCount[line]
    width = min(len(marker[0].expandtabs(4)), 4)
    state.bMarks[line], state.tShift[line], state.sCount[line] = (
        start + shift + marker.end(),
        0,
        margin + width,
    )
    _read_indented(state, line, end, margin)
    state.bMarks[line], state.tShift[line], state.sCount[line] = start, shift, margin
    return True


def _read_indented(state: State, line: int, end: int, margin: int) -> None:
    state.line = line
    first = state.skipEmptyLines(line)
    if first < end and state.sCount[first] > margin:
        outer, state.blkIndent = state.blkIndent, min(state.sCount[first], margin + 4)
        state.level += 2
        state.md.block.tokenize(state, line, end)
        state.level -= 2
        state.close_containers(deeper_than=state.level)
        state.blkIndent = outer


def fenced_container(state: State, line: int, end: int, silent: bool) -> bool:
    """The opening or closing line of `:::tip Title`, `/// note | Title` or MyST's fenced `{note}`."""
    text = state.text_of(line).rstrip()
    if division := _DIVISION.fullmatch(text):
        text = f"{division[1]}{division[2] or 'div'}[{tags.attribute(division[3], 'title')}]"
    marker = _CONTAINER.match(text) or _FENCED_DIRECTIVE.match(text)
    if not marker:
        return False
    fence, name, title = marker[1], (marker[2] or "").lower().removeprefix("callout-"), marker[3] or ""
    is_object = f"{{{name}}}" in text and bool(_DESCRIBES_OBJECT.fullmatch(name))
    if text[0] == "`" and not (
        name in ADMONITIONS or _HOLDS_MARKDOWN.fullmatch(name) or is_object or marker[4]
    ):
        is_closer = not name and bool(state.containers) and state.containers[-1].name == fence
        if not is_closer:
            return False
    if silent:
        return True
    state.line = line + 1
    if text == fence:
        state.close_container(fence)
    elif RST_DIRECTIVE.match(info := text.removeprefix(fence)):
        stop = next((row for row in range(line + 1, end) if state.text_of(row).rstrip() == fence), end)
        state.line = min(stop + 1, end)
        state.add_fence(line, state.line, info, state.getLines(line + 1, stop, state.sCount[line], True))
    elif text[0] == ":" and _is_api_stub(state, line, marker[2], title):
        while (below := state.skipEmptyLines(state.line)) < end and state.sCount[below] > state.sCount[line]:
            state.line = below + 1
        options = {"": state.getLines(line + 1, state.line, state.sCount[line], False)}
        state.blocks.append(Stub(line, state.line, state.line, "mkdocstrings", marker[2], options=options))
        state.add_paragraph(line, f"`{marker[2]}`")
    else:
        _open_directive(state, line, fence, name, title, is_object)
        while "{" in text and state.line < end and _DIRECTIVE_OPTION.match(state.text_of(state.line)):
            state.line += 1
    return True


def _open_directive(state: State, line: int, fence: str, name: str, title: str, is_object: bool) -> None:
    title = re.sub(r"^\[(.*)\](?:\{.*\})?$|^\{.*\}$|^\|", r"\1", title.strip()[:1000]).strip()
    if is_object:
        state.blocks.append(Caption(line, code_span(title), is_term=True))
    elif name in VERSION_NOTES:
        title = f"{VERSION_NOTES[name]} {title}"
    is_titled = not is_object and name != "figure"
    state.open_container(fence, line, name if name in ADMONITIONS else "", title if is_titled else "")


def _is_api_stub(state: State, line: int, name: str, title: str) -> bool:
    """mkdocstrings' `::: package.module` is never closed."""
    is_closed = state.find(":::\n", state.eMarks[line]) >= 0
    return not title and name.lower() not in ADMONITIONS and ("." in name or not is_closed)


def module_code(state: State, line: int, end: int, silent: bool) -> bool:
    """MDX's imports and exports, which run to a blank line outside their brackets."""
    start = state.bMarks[line] + state.tShift[line] * state.is_mdx
    if silent or not (_IMPORT.match(state.src, start) or (state.is_mdx and _EXPORT.match(state.src, start))):
        return False
    margin, line = state.tShift[line], line + 1
    while line < end:
        first = state.src[state.bMarks[line] + min(state.tShift[line], margin)]
        is_new_block = state.isEmpty(line - 1) and not first.isspace() and first not in "})]"
        if is_new_block or first in "#<" or state.src.startswith("```", state.bMarks[line]):
            break
        line += 1
    state.imports |= _DEFAULT_IMPORT.findall(state.src, start, state.bMarks[line])
    state.line = line
    return True


def formula(state: State, line: int, end: int, silent: bool) -> bool:
    """Mathematics between two lines of `$$`."""
    if silent or state.text_of(line).rstrip() != "$$":
        return False
    stop = line + 1
    while stop < end and not state.isEmpty(stop) and state.text_of(stop).rstrip() != "$$":
        stop += 1
    is_closed = stop < end and not state.isEmpty(stop)
    if is_closed:
        state.blocks.append(Code(line, "\n".join(map(state.text_of, range(line + 1, stop))), "latex"))
        state.line = stop + 1
    return is_closed


def instruction(state: State, line: int, end: int, silent: bool) -> bool:
    """A line that speaks to the site generator: a MyST label, an included file, an abbreviation."""
    found = _INSTRUCTION.match(state.text_of(line))
    if not found or silent:
        return bool(found)
    if found["label"]:
        state.blocks.append(Label(line, found["label"]))
    elif found["file"]:
        state.blocks.append(Include(line, line + 1, found["form"], found["file"].strip('"')))
    state.line = line + 1
    return True
