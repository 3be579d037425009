"""Spells text, code and links in CommonMark."""

import re

from sourcebook_indexer.base.regex import lazy_regex

MAX_TARGET_CHARACTERS = 1000

_INLINE_MARKUP = lazy_regex(r"[\\`*\[\]<]|~(?=~)|&(?=#?\w{1,32};)|_(?:(?<![^\W_]_)|(?![^\W_]))")
_BLOCK_MARKUP = lazy_regex(r"(?:\d{1,9}(?=[.)](?: |$))|(?=#{1,6}(?: |$)|[-+](?: |$)|>|[-=]+$))")
_EXTERNAL = lazy_regex(r"//|(?!ref:)[A-Za-z][A-Za-z0-9+.-]*:")


def escape(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", text)


def one_paragraph(markdown: str) -> str:
    """On one line, which cannot be taken for a heading, list or quote."""
    line = " ".join(markdown.split())
    start = _BLOCK_MARKUP.match(line)
    return f"{start[0]}\\{line[start.end() :]}" if start else line


def backticks(code: str, at_least: int) -> str:
    """A run that is longer than any in `code`."""
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", code))])


def code_span(code: str) -> str:
    code = " ".join(code.split())
    ticks = backticks(code, 1)
    return f"{ticks} {code} {ticks}" if "`" in code else code and f"`{code}`"


def fenced(code: str, language: str) -> str:
    fence = backticks(code, 3)
    return f"{fence}{language}\n{code}\n{fence}"


def language_name(text: str) -> str:
    """The language that opens a fence's info string, such as `ts` of `ts{1,3} title="a.ts"`."""
    return re.split(r"[^\w+#.-]", text.lstrip("{. ")[:40], maxsplit=1)[0].lower()


def emphasised(markdown: str, mark: str) -> str:
    """Spaces stay outside the marks, where CommonMark needs them."""
    inner = markdown.strip()
    return markdown.replace(inner, f"{mark}{inner}{mark}", 1) if inner else markdown


def link(markdown: str, target: str) -> str:
    if not target or len(target) > MAX_TARGET_CHARACTERS or target.startswith("data:"):
        return markdown
    destination = re.sub(r"[\s()<>\\|]", lambda found: f"%{found[0].encode().hex('%').upper()}", target)
    return f"[{markdown}]({destination})"


def image(alternative: str, source: str) -> str:
    linked = link(alternative, source)
    return linked if linked == alternative else f"!{linked}"


def inclusion(path: str) -> str:
    return f"*The site includes {code_span(path)} here.*"


def is_internal(target: str) -> bool:
    return 0 < len(target) <= MAX_TARGET_CHARACTERS and not _EXTERNAL.match(target)
