"""Cuts an example configuration into one document for each top-level key, with its comments.

The file is read by lines and not parsed: keys that are commented out count, and every byte is kept.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sourcebook_indexer.formats.anchors import github_slug
from sourcebook_indexer.formats.blocks import Code
from sourcebook_indexer.formats.document import Document, Section, has_only_carriage_returns, on_first_line
from sourcebook_indexer.formats.names import word_set
from sourcebook_indexer.formats.summary import shorten

_NAME = r"""(?P<name>[\w$@][\w$@./-]*+|"[^"]++"|'[^']++')"""
_YAML_KEY = re.compile(rf"{_NAME} *+:(?:\s++(?P<value>.*)|$)")
_YAML_VALUE = re.compile(r"""(?:[^\s"'\[{]\S*+|"[^"]*+"|'[^']*+'|[\[{][^#]*+)?\s*+(?:#.*)?""")
_TOML_NAME = r"""\s*+([\w-]++|"[^"]++"|'[^']++')(?:\.[^=\[\]]++)?\s*+"""
_TOML_KEY = re.compile(rf"""{_TOML_NAME}=\s*+(?:["'\[{{\d+-]|true|false|inf|nan)""")
_TOML_TABLE = re.compile(rf"\s*+\[\[?{_TOML_NAME}\]\]?\s*+(?:#.*)?$")
_JSON_TOKEN = re.compile(r'"((?:[^"\\]|\\.?)*+)(?:"(\s*+:)?|$)|//.*|[\[\]{}]')
_JSON_COMMENTED_KEY = re.compile(r'\s*+//\s?"([^"]++)"\s*+:')
_COMMENT = re.compile(r"\s*+(?:#++|//++|/\*++|\*(?:/|\s|$)) ?(.*)")
_NESTED_KEY = re.compile(r"""\s*+"?([A-Za-z_][\w.-]*+)"?(?::(?:\s|$)| = )""")
# Words that label a part of a comment, as in `# default: 80`.
_LABELS = word_set(
    """caution default defaults deprecated docs e.g eg env example examples fixme important info note notes
    optional options ref required see since tip todo type usage values warning yaml-language-server"""
)


class _Key(NamedTuple):
    row: int
    name: str


def config_language(path: str) -> str:
    endings = path.lower().rpartition("/")[2].split(".")[1:]
    return "toml" if "toml" in endings else "json" if {"json", "jsonc", "json5"} & {*endings} else "yaml"


def read_example_config(path: str, text: str) -> list[Document]:
    if has_only_carriage_returns(text):
        return list(map(on_first_line, read_example_config(path, text.replace("\r", "\n"))))
    lines = text.split("\n")
    find_keys = {"yaml": _yaml_keys, "toml": _toml_keys, "json": _json_keys}[config_language(path)]
    keys = list(find_keys(lines))
    starts = [_first_row(lines, key, above) for above, key in zip([None, *keys], keys, strict=False)]
    end = len(lines)
    if find_keys is _json_keys:
        end = max((row for row, line in enumerate(lines) if line.strip() == "}"), default=end)
    rows: dict[str, list[int]] = defaultdict(list)
    for key, start, stop in zip(keys, starts, [*starts[1:], end], strict=False):
        rows[key.name] += range(start, max(stop, key.row + 1))
    return [_document(path, name, lines, own) for name, own in rows.items()]


def _yaml_keys(lines: list[str]) -> Iterator[_Key]:
    comments_end = 0
    for row, line in enumerate(lines):
        if live := _YAML_KEY.match(line):
            yield _Key(row, live["name"].strip("\"'"))
        elif line.startswith("#") and (key := _YAML_KEY.match(line[1:].removeprefix(" "))):
            while comments_end < len(lines) and (comments_end <= row or lines[comments_end].startswith("#")):
                comments_end += 1
            is_above_key = comments_end < len(lines) and bool(lines[comments_end].strip())
            if _is_commented_out(key, line, is_above_key, is_last=comments_end == row + 1):
                yield _Key(row, key["name"].strip("\"'"))


def _is_commented_out(key: re.Match[str], line: str, is_above_key: bool, is_last: bool) -> bool:
    """Tells `# port: 80` from `# port: where to listen`, and from `# Note:`."""
    name, value = key["name"], key["value"] or ""
    if not line.startswith("# "):
        return True
    if name.lower() in _LABELS or (name.istitle() and name.isalpha() and (is_above_key or not value)):
        return False
    if not value:
        return not is_above_key
    is_short_phrase = is_last and not is_above_key and len(value.split()) < 4 and not value.endswith(".")
    return is_short_phrase or bool(_YAML_VALUE.fullmatch(value))


def _toml_keys(lines: list[str]) -> Iterator[_Key]:
    is_in_table = is_in_string = False
    for row, line in enumerate(lines):
        bare = line.lstrip("#")
        if not is_in_string and (table := _TOML_TABLE.match(bare)) and not bare.startswith("  "):
            is_in_table = True
            yield _Key(row, table[1].strip("\"'"))
        elif not (is_in_string or is_in_table) and (key := _TOML_KEY.match(bare)):
            is_label = bare != line and key[1].lower() in _LABELS
            yield from [] if is_label else [_Key(row, key[1].strip("\"'"))]
        is_in_string ^= bare == line and (line.count('"""') + line.count("'''")) % 2 == 1


def _json_keys(lines: list[str]) -> Iterator[_Key]:
    depth = commented_depth = 0
    for row, line in enumerate(lines):
        if depth == 1 and not commented_depth and (commented := _JSON_COMMENTED_KEY.match(line)):
            yield _Key(row, commented[1])
        if line.lstrip().startswith("//"):
            commented_depth = max(commented_depth + line.count("{") - line.count("}"), 0)
        names = []
        for token in _JSON_TOKEN.finditer(line):
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            names += [token[1]] if depth == 1 and token[2] and token[1] else []
        # Keys that share a line, as in a minified file, go with the first of them.
        yield from (_Key(row, name) for name in names[:1])


def _first_row(lines: list[str], key: _Key, above: _Key | None) -> int:
    """Where the comments that lead up to a key begin. The file's own header belongs to no key."""
    margin = len(lines[key.row]) - len(lines[key.row].lstrip())
    floor = above.row + 1 if above else 0
    start = key.row
    for row in range(key.row - 1, floor - 1, -1):
        line = lines[row]
        comment = _COMMENT.match(line)
        if not line.strip() and above:
            continue
        is_nested = line[: margin + 1].isspace() and not line.lstrip().startswith("*")
        if not comment or is_nested:
            break
        # Indented text within a comment goes on from the line above it, which may be the last key.
        if not comment[1].startswith((" ", "- ", "}", "]")) and not _continues_table(lines, row, above):
            start = row
    return start


def _continues_table(lines: list[str], row: int, above: _Key | None) -> bool:
    return bool(above and lines[row].startswith("#") and _TOML_KEY.match(lines[row].lstrip("#")))


def _document(path: str, name: str, lines: list[str], rows: list[int]) -> Document:
    while not lines[rows[-1]].strip():
        rows.pop()
    own = [lines[row] for row in rows]
    comments = [_COMMENT.match(line) for line in own]
    # A nested key with a comment above it is documented here.
    nested = (_NESTED_KEY.match(line) for line, above in zip(own[1:], comments, strict=False) if above)
    section = Section(
        heading=name,
        anchor=github_slug(name) or "key",
        level=1,
        row=0,
        blocks=[Code(0, "\n".join(own).strip("\n"), config_language(path))],
        prose="\n".join(comment[1] for comment in comments if comment),
        code="\n".join(line for line, comment in zip(own, comments, strict=True) if not comment),
        defines=list(dict.fromkeys([name, *(key[1] for key in nested if key)])),
    )
    return Document(
        path=path,
        id=f"reference/config/{name}",
        kind="config",
        title=name,
        summary=_summary(name, comments),
        category="reference",
        tags=["config"],
        markup="yaml",
        text="\n".join(own),
        lines=[row + 1 for row in rows],
        sections=[section],
    )


def _summary(name: str, comments: list[re.Match[str] | None]) -> str:
    """The opening comment, up to any list of details."""
    words: list[str] = []
    for comment in comments:
        line = comment[1].removeprefix(f"{name}:").removesuffix("*/").strip() if comment else ""
        is_prose = any(map(str.isalpha, line)) and not (words and line.startswith(("- ", "* ")))
        if not comment or (words and (not is_prose or comment[1].startswith(name + ":"))):
            break
        words += [line.removeprefix("- ")] if is_prose else []
    return shorten(" ".join(words))
