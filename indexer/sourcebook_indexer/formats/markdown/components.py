"""The markdown-it rule for a line that starts with HTML, a JSX component or a shortcode.

The tags go, and what stands between them is read as Markdown. Those that mean something to a
reader, such as `<Warning>`, `<Tab title>` and `{{< note >}}`, become admonitions and captions.
"""

import re
from bisect import bisect_left

from sourcebook_indexer.formats import commonmark
from sourcebook_indexer.formats.blocks import ADMONITIONS, Caption, Code, Include, Label, Paragraph, Stub
from sourcebook_indexer.formats.html.scanner import scan_fragment
from sourcebook_indexer.formats.markdown import tags
from sourcebook_indexer.formats.markdown.state import State

MAX_TAG_CHARACTERS = 20_000

_UNSEEN = {"<!--": "-->", "{/*": "*/}", "<script": "</script>", "<style": "</style>", "<svg": "</svg>"}
_UNSEEN |= {"<head>": "</head>", "{% comment %}": "{% endcomment %}"}
_STRUCTURED = frozenset(("table", "pre", "ul", "ol", "dl", "h1", "h2", "h3", "h4", "h5", "h6"))
_FIELDS = ("ParamField", "ResponseField")
_ONLY_CHILD = re.compile(r"\s*+\{ *+(\w++) *+\}\s*+</[\w.]++>")
_SPACES = re.compile(r"[ \t]*")


def component(state: State, line: int, end: int, silent: bool) -> bool:
    start = position = state.bMarks[line] + state.tShift[line]
    if silent:
        tag = _block_tag(state, start)
        return bool(tag or state.src.startswith(("<!--", "{/*"), start))
    limit = state.eMarks[end - 1]
    while (after := _read_markup(state, line, position, limit)) > position:
        line = bisect_left(state.eMarks, after, line)
        position = spaces.end() if (spaces := _SPACES.match(state.src, after)) else after
    if position == start:
        return False
    state.line = line + 1
    if rest := state.src[position : state.eMarks[line]]:
        lines = [rest]
        while state.line < end and state.text_of(state.line)[:1].isalpha():
            lines.append(state.text_of(state.line))
            state.line += 1
        state.add_paragraph(line, "\n".join(lines))
    return True


def _block_tag(state: State, start: int) -> re.Match[str] | None:
    stop = start + MAX_TAG_CHARACTERS
    if tag := tags.TAG.match(state.src, start, stop):
        name = tag["name"]
        is_block = name in tags.BLOCK_ELEMENTS or not name.islower() or "-" in name
        return tag if is_block and (not name or tags.is_markup(tag, state.closed_tags)) else None
    return tags.SHORTCODE.match(state.src, start, stop)


def _read_markup(state: State, line: int, start: int, limit: int) -> int:
    """Reads one tag, or one whole element, and returns where it ends."""
    for opener, closer in _UNSEEN.items():
        if state.src.startswith(opener, start) and 0 <= (stop := state.find(closer, start)) < limit:
            return stop + len(closer)
    tag = _block_tag(state, start)
    if not tag and state.is_mdx:
        expression = tags.EXPRESSION_LINES.match(state.src, start, min(start + MAX_TAG_CHARACTERS, limit + 1))
        return expression.end() if expression else start
    if not tag or tag.end() > limit:
        return start
    if tag.re is tags.SHORTCODE:
        return _read_shortcode(state, line, tag, limit)
    name = tag["name"]
    if tag["closing"]:
        state.close_container(name)
    elif (
        (name in _STRUCTURED or name == "summary") and (stop := _read_element(state, line, tag, limit))
    ) or (state.imports and (stop := _read_imported(state, line, tag))):
        return stop
    elif name == "DocCardList" and "items" not in tag["attributes"]:
        state.blocks.append(Stub(line, line + 1, line + 1 + tag[0].count("\n"), name, name))
    else:
        _open(state, line, name, tag["attributes"])
    return tag.end()


def _read_imported(state: State, line: int, tag: re.Match[str]) -> int:
    """`<Partial />`, or one that shows a file's text: `<Code code={text} />`, `<Code>{text}</Code>`."""
    attributes, written = tag["attributes"], tag[0]
    form, names = "import", [tag["name"]]
    if not state.imports.get(tag["name"], "").endswith((".md", ".mdx")):
        child = _ONLY_CHILD.match(state.src, tag.end())
        form, names = "raw", [child[1]] if child else re.findall(r"=\{ *+(\w++) *+\}", attributes)
        written += child[0] if child else ""
    for source in filter(None, map(state.imports.get, names)):
        target = source.rpartition("!")[2].removesuffix("?raw")
        if form == "import" or target != source:
            language, title = (
                tags.attribute(attributes, "language", "lang"),
                tags.attribute(attributes, "title"),
            )
            options = {"written": written, "language": language, "title": title}
            state.blocks.append(Include(line, line + 1 + written.count("\n"), form, target, options))
            return tag.start() + len(written)
    return 0


def _read_element(state: State, line: int, tag: re.Match[str], limit: int) -> int:
    closer = f"</{tag['name']}>"
    stop = state.find(closer, tag.end())
    if not 0 <= stop < limit or 0 <= state.find("```", tag.end()) < stop:
        return 0
    if tag["name"] == "summary":
        state.blocks.append(Caption(line, state.src[tag.end() : stop]))
    else:
        state.blocks.extend(scan_fragment(state.src[tag.start() : stop], line))
    return stop + len(closer)


def _read_shortcode(state: State, line: int, tag: re.Match[str], limit: int) -> int:
    name, arguments = tag["command"], tag["arguments"]
    if tag["ending"]:
        state.close_container(name)
        return tag.end()
    first_argument = re.match(r'\s*+("[^"]*+")', arguments)
    is_titled = first_argument and name in ("tab", "details", "expand")
    _open(state, line, name, f"title={arguments.lstrip()}" if is_titled else arguments)
    language = arguments.strip('" ') if name == "highlight" else tags.attribute(arguments, "codelang", "lang")
    if not language or name not in ("highlight", "tab"):
        return tag.end()
    opener, ending = ("{%", f"end{name}") if tag[0].startswith("{%") else ("{{", f"/{name}")
    if not 0 <= (stop := state.find(ending, tag.end())) < limit:
        return tag.end()
    stop = max(state.src.rfind(opener, max(tag.end(), stop - 10), stop), tag.end())
    state.blocks.append(
        Code(line, state.src[tag.end() : stop].strip("\n"), commonmark.language_name(language))
    )
    return stop


def _open(state: State, line: int, name: str, attributes: str) -> None:
    if anchor := tags.attribute(attributes, "id"):
        state.blocks.append(Label(line, anchor))
    title = "" if name in tags.BLOCK_ELEMENTS else tags.attribute(attributes, "title", "label", "caption")
    if name in ("tab", "TabItem"):
        title = title or tags.attribute(attributes, "name", "header", "value")
    title = commonmark.link(title, tags.attribute(attributes, "href")) if title else ""
    if name in _FIELDS and (field := tags.attribute(attributes, "name", "path", "query", "body", "header")):
        kind = tags.attribute(attributes, "type")
        state.blocks.append(Caption(line, f"`{field}`" + (kind and f": {kind}"), is_term=True))
    admonition = name.lower() if name.lower() in ADMONITIONS and name not in ("summary", "aside") else ""
    if admonition and (kind := tags.attribute(attributes, "type", "style", "color")) in ADMONITIONS:
        admonition = kind
    if name in state.closed_tags and not attributes.endswith("/"):
        state.open_container(name, line, admonition, title)
    elif title:
        state.blocks.append(Caption(line, title))
    if name not in tags.BLOCK_ELEMENTS and (description := tags.attribute(attributes, "description")):
        state.blocks.append(Paragraph(line, description))
