"""Writes the reference of one source file: Markdown, with a section for each public thing and parameter."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from sourcebook_indexer.apidocs.docstrings import (
    DocstringRow,
    Passage,
    markdown_rows,
    passages,
    plain,
    summary,
)
from sourcebook_indexer.base.errors import listed
from sourcebook_indexer.formats.anchors import GITHUB, Anchors
from sourcebook_indexer.formats.blocks import Block, Code, Heading, Paragraph
from sourcebook_indexer.formats.document import Document, Section
from sourcebook_indexer.languages.model import Parameter
from sourcebook_indexer.symbols.names import Key, Located
from sourcebook_indexer.symbols.public import PublicApi, PublicName
from sourcebook_indexer.symbols.resolver import VALUES, Resolver

CATEGORY = "api"
NAMES_IN_SUMMARY = 8
DEEPEST_HEADING = 6
CONSTRUCTOR = re.compile(r"(?:\.|::)(?:__init__|__construct|constructor|initialize)$")

Entry = tuple[Located, list[PublicName]]


def module_document(
    api: PublicApi, path: str, entries: Sequence[Entry], is_imported: bool, shown: Container[Key]
) -> Document | None:
    """Leaves out what pages have `shown`. None when nothing of substance remains."""
    file = api.resolver.file(path)
    is_python = file.head.language == "python"
    homes = Counter(names[0].module for _, names in entries)
    module = file.module if is_python or not homes else homes.most_common(1)[0][0]
    title = (module and module.name) or path
    introduction = file.head.doc if is_imported and (path, ()) not in shown else ""
    writer = _Writer(api, shown, "typescript" if path.endswith(("ts", "tsx")) else file.head.language)
    # As in Sphinx, since a package may export a function under the name of its module.
    opening = writer.add_section(
        title, f"module-{title}" if is_python else "module", 1, [DocstringRow("", 1)]
    )
    opening.defines = [title] if is_imported and (is_python or introduction) else []
    opening.targets = [f"py:{title}"] if is_python else []
    writer.add_comment(opening, introduction, file.head.doc_line, {})
    for found, names in entries:
        writer.add_definition(found, names)
    if len(writer.sections) == 1 and not introduction:
        return None
    return Document(
        path=path,
        kind="api",
        title=title,
        summary=summary(file.head.doc) or _listing([names[0] for _, names in entries]),
        category=CATEGORY,
        markup="markdown",
        text="\n".join(writer.texts),
        lines=writer.lines,
        sections=writer.sections,
    )


def signature_rows(resolver: Resolver, found: Located, language: str) -> list[DocstringRow]:
    """A Python class comes with its constructor, unless that has a docstring and so a section of its own."""
    symbol = found.symbol
    texts = [f"@{word}" for word in symbol.modifiers if word in ("classmethod", "staticmethod", "property")]
    texts.append(symbol.signature)
    if (constructor := resolver.members(found).get("__init__")) and not constructor.symbol.doc:
        texts[-1:] = f"{symbol.signature}:", f"    {constructor.symbol.signature}"
    line = min(symbol.line, symbol.doc_line or symbol.line)
    code = [DocstringRow(text, line, "code") for text in texts]
    return [
        DocstringRow("", line),
        DocstringRow(f"```{language}", line, "fence"),
        *code,
        DocstringRow("```", line, "fence"),
    ]


class _Writer:
    def __init__(self, api: PublicApi, shown: Container[Key], language: str) -> None:
        self.texts: list[str] = []
        self.lines: list[int] = []
        self.sections: list[Section] = []
        self._api = api
        self._shown = shown
        self._language = language
        self._anchors = Anchors(GITHUB)
        self._owners: list[tuple[str, ...]] = []
        """The definitions whose sections are still open."""
        self._described: set[tuple[str, ...]] = set()
        """The members that their owner's comment has described."""

    def add_definition(self, found: Located, names: list[PublicName]) -> None:
        symbol, inner = found.symbol, found.key[1]
        if found.key in self._shown or not (symbol.doc or self._is_worth_listing(found)):
            return
        while self._owners and self._owners[-1] != inner[: len(self._owners[-1])]:
            self._owners.pop()
        self._owners.append(inner)
        names = names + self._api.inherited_names(found)
        whole, short = (
            [_spelled(name) for name in names],
            [".".join(name.inner) or symbol.name for name in names],
        )
        is_python = self._language == "python"
        rows = signature_rows(self._api.resolver, found, self._language)
        section = self.add_section(whole[0], whole[0] if is_python else short[0], len(self._owners) + 1, rows)
        section.defines = list(dict.fromkeys([*(whole if is_python else whole[:1]), *short]))
        section.aliases = [
            name for name in section.defines if name != section.anchor and not name.isidentifier()
        ]
        section.targets = [f"py:{name}" for name in whole] if is_python else []
        members = self._api.resolver.members(found)
        constructor = members.get("__init__") or members.get("constructor")
        parameters = symbol.parameters or (constructor.symbol.parameters if constructor else ())
        declarations = {
            name: each.symbol.signature for name, each in members.items() if each.symbol.kind in VALUES
        }
        declarations |= {each.name: _declaration(each) for each in parameters}
        described = self.add_comment(section, symbol.doc, symbol.doc_line, declarations)
        self._described.update((*inner, name) for name in described)

    def _is_worth_listing(self, found: Located) -> bool:
        """For a definition with no comment."""
        symbol = found.symbol
        if found.key[1] in self._described or ((found.path, symbol.scope) in self._shown and symbol.scope):
            return False
        is_hidden = symbol.name.startswith("_") and symbol.kind != "class"
        if is_hidden or "impl" in symbol.modifiers or symbol.kind in ("module", "macro"):
            return False
        # C has no way to keep a struct's fields private.
        if self._language == "c":
            return symbol.kind not in VALUES
        is_loose_value = symbol.kind in VALUES and not symbol.scope
        return not (is_loose_value and (self._language == "python" or symbol.name.isupper()))

    def add_comment(self, owner: Section, doc: str, line: int, declarations: dict[str, str]) -> list[str]:
        """Its topics and parameters become sections. Returns the names of the latter."""
        rows = list(markdown_rows(doc, line))
        ranks = list(dict.fromkeys(row.underline for row in rows if row.underline))
        topic, described = owner, []
        self._add_rows([DocstringRow("", line)] if doc and owner.code else [])
        for passage in passages(rows, declarations):
            first, *rest = passage.rows
            if name := passage.parameter:
                self._add_parameter(owner, topic.level + 1, passage, declarations.get(name, name))
                described.append(name)
            elif first.underline and owner.prose:
                heading, level = plain(first.text), owner.level + 1 + ranks.index(first.underline)
                topic = self.add_section(
                    heading, "", level, rest or [DocstringRow("", first.line)], first.line
                )
            else:
                self._add_rows(passage.rows, topic)
        return described

    def _add_parameter(self, owner: Section, level: int, passage: Passage, declaration: str) -> None:
        """Its rows stay as they are in the comment, with no heading between them."""
        callable_name, name = CONSTRUCTOR.sub("", owner.heading), passage.parameter
        self.sections.append(
            Section(
                heading=f"{callable_name}({name})",
                anchor=self._anchors.unique(f"{owner.anchor}.params.{name}"),
                level=level,
                row=len(self.texts),
                prose=passage.description,
                code=declaration,
                defines=[f"{re.split(r'[.:]', callable_name)[-1]}.{name}"],
            )
        )
        self._add_rows(passage.rows)

    def add_section(
        self, heading: str, anchor: str, level: int, rows: list[DocstringRow], line: int = 0
    ) -> Section:
        """A name has its anchor. A topic's is made from its heading."""
        line, level, text = (
            line or rows[0].line,
            min(level, DEEPEST_HEADING),
            f"`{heading}`" if anchor else heading,
        )
        self._add_rows([DocstringRow("", 0)] if self.texts and self.texts[-1] else [])
        anchor = self._anchors.unique(anchor) if anchor else self._anchors.for_heading(heading, "")
        section = Section(heading=heading, anchor=anchor, level=level, row=len(self.texts))
        section.blocks = [Heading(section.row, level, text)]
        self.sections.append(section)
        self._add_rows([DocstringRow(f"{'#' * level} {text}", line), *rows], section)
        return section

    def _add_rows(self, rows: list[DocstringRow], searched_in: Section | None = None) -> None:
        if not rows:
            return
        self.sections[-1].blocks += _blocks(rows, len(self.texts))
        for row in rows:
            self.texts.append(row.text)
            self.lines.append(max(row.line, self.lines[-1] if self.lines else 1))
        if section := searched_in:
            prose, code = (
                "\n".join(row.text for row in rows if row.kind == kind) for kind in ("prose", "code")
            )
            section.prose = f"{section.prose}\n{plain(prose)}".strip()
            section.code = f"{section.code}\n\n{code}".strip("\n")


def _blocks(rows: list[DocstringRow], first: int) -> Iterator[Block]:
    for kind, run in groupby(
        enumerate(rows), lambda pair: pair[1].kind * (pair[1].kind != "prose" or bool(pair[1].text.strip()))
    ):
        numbers, texts = zip(*((first + position, row.text) for position, row in run), strict=True)
        if kind == "prose":
            yield Paragraph(numbers[0], "\n".join(text.strip() for text in texts))
        elif kind == "code":
            language = rows[numbers[0] - first - 1].text.strip("`~ ")
            yield Code(numbers[0] - 1, "\n".join(texts), language, numbers[-1] + 2)


def _spelled(name: PublicName) -> str:
    """Go's users write only the last part of an import path."""
    return str(name).rpartition("/")[2] if name.module and name.module.language == "go" else str(name)


def _declaration(parameter: Parameter) -> str:
    return (
        parameter.name
        + f": {parameter.type}" * bool(parameter.type)
        + f" = {parameter.default}" * bool(parameter.default)
    )


def _listing(names: list[PublicName]) -> str:
    words = list(dict.fromkeys(name.inner[0] for name in names if name.inner))
    return f"Defines {listed(words, NAMES_IN_SUMMARY)}." if words else ""
