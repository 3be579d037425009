"""What each of docutils' and Sphinx's directives puts on a page."""

import re
from collections.abc import Callable

from msgspec import Struct

from sourcebook_indexer.formats.blocks import (
    ADMONITIONS,
    CLOSE,
    Block,
    Caption,
    Code,
    Description,
    Heading,
    Include,
    Item,
    Label,
    Ornament,
    Page,
    Paragraph,
    Quote,
    Scope,
    Stub,
    Table,
    Toctree,
)
from sourcebook_indexer.formats.commonmark import escape, image, inclusion, language_name
from sourcebook_indexer.formats.names import word_set
from sourcebook_indexer.formats.rst import tables
from sourcebook_indexer.formats.rst.objects import Namespace, sphinx_id
from sourcebook_indexer.formats.rst.scanner import Scanner

_OPTION = re.compile(r":([\w-]++(?: [\w-]++)?):(?: ++(.*)|$)")
_UNSEEN = word_set(
    """codeauthor contents cssclass default-domain default-role footer graphviz header index meta moduleauthor
    raw role rst-class sectionauthor sectnum tabularcolumns target-notes testcleanup testsetup"""
)
VERSION_NOTES = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
    "deprecated-removed": "Deprecated since version",
}
_CODE_LANGUAGES = {"doctest": "pycon", "testcode": "python", "ipython": "python", "math": "latex"}
_CODE_LANGUAGES |= dict.fromkeys(("testoutput", "parsed-literal", "productionlist"), "text")
_FILE = re.compile(r"(?=.*/)[\w./$*-]+\.\w{1,4}|[\w-]+\.(?:rst|txt|svg|png|jpg|dot|ya?ml)")
_AUTODOC = re.compile(r"auto(?:module|class|exception|function|decorator|method|attribute|property|data)")
_NAMED = re.compile(r"([\w.:]*+)\s*+(.*)", re.S)
_SHOWN_OPTIONS = ("type", "default", "value", "platform")


class Directive(Struct, gc=False):
    name: str
    row: int
    arguments: list[str]
    options: dict[str, str]
    body: int
    end: int

    @property
    def argument(self) -> str:
        return " ".join(self.arguments)

    @property
    def is_indexed(self) -> bool:
        """If not, the object's anchor and references belong to its description elsewhere."""
        return self.options.keys().isdisjoint(("noindex", "no-index"))


def scan_rst(text: str) -> Page:
    return _SphinxScanner(text, Namespace()).page()


def scan_embedded(text: str, first_row: int, namespace: Namespace) -> list[Block]:
    """For a fence in Markdown, so with Markdown for the blocks' inline markup."""
    page = _SphinxScanner(text.rstrip("\n"), namespace).page()
    page.inline.scope, markdown = Scope(0, namespace.module), page.inline.markdown
    for block in page.blocks:
        if isinstance(block, Paragraph | Caption | Heading):
            block.text = markdown(block.text)
        elif isinstance(block, Table):
            block.cells = [list(map(markdown, cells)) for cells in block.cells]
        elif isinstance(block, Item):
            block.term = markdown(block.term)
        elif isinstance(block, Scope):
            page.inline.scope = block
        for field in {"row", "body", "end"}.intersection(block.__struct_fields__):
            setattr(block, field, getattr(block, field) + first_row)
    return page.blocks


class _SphinxScanner(Scanner):
    def __init__(self, text: str, namespace: Namespace) -> None:
        super().__init__(text)
        self._namespace = namespace
        self._readers: dict[str, Callable[[Directive], None]] = {
            **dict.fromkeys(ADMONITIONS.keys() - {"summary"} | {"impl-detail"}, self._admonition),
            **dict.fromkeys(VERSION_NOTES, self._version_note),
            **dict.fromkeys(("code", "code-block", "sourcecode", *_CODE_LANGUAGES), self._code),
            **dict.fromkeys(("module", "currentmodule", "automodule"), self._module),
            **dict.fromkeys(("highlight", "program", "title"), self._setting),
            **dict.fromkeys(
                ("rubric", "topic", "sidebar", "table", "centered", "dropdown", "card"), self._titled
            ),
            **dict.fromkeys(
                ("collapse", "tab", "tab-item", "group-tab", "code-tab", "grid-item-card"), self._titled
            ),
            **dict.fromkeys(("only", "ifconfig", "container", "grid", "hlist"), self._transparent),
            **dict.fromkeys(("list-table", "flat-table", "csv-table"), self._table),
            **dict.fromkeys(("include", "literalinclude", "mdinclude"), self._inclusion),
            **dict.fromkeys(("image", "figure"), self._image),
            "availability": self._availability,
            **dict.fromkeys(("toctree", "autosummary"), self._list_of_links),
            "glossary": self._glossary,
        }

    def read_directive(self, name: str, row: int, argument: str, end: int) -> None:
        name = name.lower().removeprefix("py:").removeprefix("std:")
        if name in _UNSEEN or "namespace" in name:
            return
        directive, scope = self._parse(name, row, argument, end), self._namespace
        if _AUTODOC.fullmatch(name) and (named := _NAMED.match(directive.argument)):
            written = named[1].replace("::", "."), named[2], directive.options
            self.blocks.append(Stub(row, directive.body, end, name, *written, "", scope.module, scope.owner))
        self._readers.get(name, self._other)(directive)

    def _enter(self, row: int, module: str, owner: str) -> None:
        if (module, owner) != (self._namespace.module, self._namespace.owner):
            self._namespace.module, self._namespace.owner = module, owner
            self.blocks.append(Scope(row, module, owner, self._namespace.program))

    def _parse(self, name: str, row: int, argument: str, end: int) -> Directive:
        texts, arguments = self.lines.texts, [argument] if argument else []
        options: dict[str, list[str]] = {}
        continued = arguments
        body = row + 1
        while body < end and (text := texts[body]):
            if option := text[0] == ":" and _OPTION.match(text):
                continued = options[option[1]] = [option[2] or ""]
            elif not argument and not options:
                break
            else:
                continued.append(text)
            body += 1
        return Directive(
            name, row, arguments, {key: " ".join(value) for key, value in options.items()}, body, end
        )

    def _transparent(self, directive: Directive) -> None:
        self.scan(directive.body, directive.end)

    def _titled(self, directive: Directive) -> None:
        self._add_caption(directive.row, directive.argument)
        self._transparent(directive)

    def _add_caption(self, row: int, text: str) -> None:
        if text:
            self.blocks.append(Caption(row, text))

    def _with_text(self, directive: Directive, first_line: str) -> None:
        """Reads a directive whose text may begin on its own line."""
        if not first_line:
            self._transparent(directive)
            return
        self.lines.restart(directive.row, first_line, directive.end)
        self.scan(directive.row, directive.end)

    def _admonition(self, directive: Directive) -> None:
        name = directive.name
        self.blocks.append(Quote(directive.row, name if name in ADMONITIONS else "note"))
        self._add_caption(directive.row, "See also" if name == "seealso" else "")
        if name == "admonition":
            self._titled(directive)
        else:
            self._with_text(directive, "".join(directive.arguments[:1]))
        self.blocks.append(CLOSE)

    def _version_note(self, directive: Directive) -> None:
        version, _, text = "".join(directive.arguments[:1]).partition(" ")
        if directive.name == "deprecated-removed":
            removal, _, text = text.partition(" ")
            version += f", removed in {removal}"
        has_text = text or self.lines.next_text(directive.row + 1, directive.end) < directive.end
        lead = f"*{VERSION_NOTES[directive.name]} {version}".rstrip() + (":*" if has_text else ".*")
        self.blocks.append(Quote(directive.row, "version"))
        self._with_text(directive, f"{lead} {text}".rstrip())
        self.blocks.append(CLOSE)

    def _code(self, directive: Directive) -> None:
        name, arguments = directive.name, directive.arguments
        self._add_caption(directive.row, directive.options.get("caption", ""))
        language = _CODE_LANGUAGES.get(name) or language_name(directive.argument) or self.language
        # Code may follow without the blank line that Sphinx asks for.
        first = arguments if name in ("math", "productionlist", "parsed-literal") else arguments[1:]
        code = "\n".join([*first, self.lines.verbatim(directive.body, directive.end)]).strip("\n")
        self.blocks.append(Code(directive.row, code, language, directive.end))

    def _module(self, directive: Directive) -> None:
        name = "".join(directive.arguments[:1])[:200]
        self._enter(directive.row, "" if name == "None" else name, self._namespace.owner)
        if directive.name != "currentmodule" and directive.is_indexed:
            self.blocks.append(Label(directive.row, f"module-{name}", name, stays=True, target=f"py:{name}"))
            metadata = self.metadata
            if not any(isinstance(block, Paragraph) for block in self.blocks[:12]):
                metadata.summary = metadata.summary or directive.options.get("synopsis", "")
        self._transparent(directive)

    def _setting(self, directive: Directive) -> None:
        if directive.name == "highlight":
            self.language = language_name(directive.argument)
        elif directive.name == "program":
            self._namespace.program = "" if directive.argument == "None" else directive.argument[:200]
            self.blocks.append(Scope(directive.row, self._namespace.module, "", self._namespace.program))
        else:
            self.metadata.title = directive.argument

    def _table(self, directive: Directive) -> None:
        row, options = directive.row, directive.options
        self._add_caption(row, directive.argument)
        has_header = options.get("header-rows", "0") != "0"
        if directive.name == "csv-table":
            body = self.lines.verbatim(directive.body, directive.end)
            self.blocks.append(
                tables.csv_table(row, directive.end, options.get("header", ""), body, has_header)
            )
            return
        start = len(self.blocks)
        self._transparent(directive)
        inside = self.blocks[start:]
        labels = [block for block in inside if isinstance(block, Label)]
        self.blocks[start:] = [*labels, tables.list_table(row, directive.end, inside, has_header)]

    def _list_of_links(self, directive: Directive) -> None:
        if directive.name == "toctree":
            entries = [text for text in self.lines.texts[directive.body : directive.end] if text]
            self.blocks.append(Toctree(directive.row, entries, directive.options))
        if "hidden" in directive.options:
            return
        self._add_caption(directive.row, directive.options.get("caption", ""))
        role = "doc" if directive.name == "toctree" else "obj"
        for row in range(directive.body, directive.end):
            if (target := self.lines.texts[row].removesuffix(".rst")) and "*" not in target:
                self.blocks += [Item(row), Paragraph(row, f":{role}:`{target}`"), CLOSE]

    def _glossary(self, directive: Directive) -> None:
        lines, end = self.lines, directive.end
        row = lines.next_text(directive.body, end)
        while row < end:
            margin, first = lines.indents[row], row
            while row < end and lines.indents[row] == margin:
                row += 1
            stop = lines.block_end(row, end, margin)
            written = [
                text.partition(" : ")[0] for text in lines.texts[first:row] if not text.startswith(".. ")
            ]
            if terms := [term for text in written if (term := self.inline.plain(text).strip())]:
                anchors, targets = (
                    [sphinx_id("term", term) for term in terms],
                    [f"term:{term.lower()}" for term in terms],
                )
                self.blocks.append(Description(first, terms, terms, anchors, targets))
            self.scan(row, stop)
            self.blocks += [CLOSE] * bool(terms)
            row = stop

    def _inclusion(self, directive: Directive) -> None:
        # A name in angle brackets is one of docutils' own lists of characters.
        if directive.arguments and not directive.argument.startswith("<"):
            path = "".join(directive.arguments)
            self.blocks.append(Include(directive.row, directive.end, directive.name, path, directive.options))

    def _image(self, directive: Directive) -> None:
        alternative = escape(directive.options.get("alt", ""))
        self.blocks.append(Ornament(directive.row, image(alternative, "".join(directive.arguments))))
        self._transparent(directive)

    def _availability(self, directive: Directive) -> None:
        self.blocks.append(Quote(directive.row, "version"))
        self._with_text(directive, f"*Availability:* {''.join(directive.arguments[:1])}")
        self.blocks.append(CLOSE)

    def _other(self, directive: Directive) -> None:
        """An object's description, a project's own cross-reference target, or unknown text."""
        name, row = directive.name, directive.row
        if not directive.arguments or _FILE.fullmatch(directive.argument):
            self.blocks += [Ornament(row, inclusion(directive.argument))] if directive.arguments else []
            self._transparent(directive)
            return
        signatures = re.sub(r"\\\n|\\(?=[*_])", "", "\n".join(directive.arguments)).split("\n")
        entry = self._namespace.entry(row, name, signatures, directive.options.get("module"))
        if entry is None:
            self.blocks.append(Paragraph(row, directive.argument))
            self._transparent(directive)
        elif self._is_target(directive, entry):
            self.blocks += [
                Label(row, sphinx_id("std", name, each), each, target=f"{name}:{each}")
                for each in entry.names
            ]
        else:
            self._describe(directive, entry)

    def _is_target(self, directive: Directive, entry: Description) -> bool:
        """What Sphinx's `add_crossref_type` makes: a name for the heading or text below, with no body."""
        is_custom = entry.anchors[:1] == [sphinx_id(directive.name, *entry.names[:1])]
        has_body = directive.options or self.lines.next_text(directive.body, directive.end) < directive.end
        return is_custom and not has_body and directive.name not in ("envvar", "confval")

    def _describe(self, directive: Directive, entry: Description) -> None:
        row, namespace = directive.row, self._namespace
        if not directive.is_indexed:
            entry.anchors, entry.targets = [], []
        self.blocks.append(entry)
        for option in _SHOWN_OPTIONS:
            if value := directive.options.get(option):
                self.blocks += [Item(row), Paragraph(row, f"**{option.title()}:** {value}"), CLOSE]
        outer = namespace.module, namespace.owner
        self._enter(row, *namespace.inside(directive.name, entry, directive.options.get("module", outer[0])))
        self._transparent(directive)
        self._enter(directive.end, *outer)
        self.blocks.append(CLOSE)
