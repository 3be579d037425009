"""What each of docutils' and Sphinx's directives puts on a page."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct

from sourcebook_indexer.formats.blocks import (
    ADMONITIONS,
    CLOSE,
    Caption,
    Code,
    Entry,
    Item,
    Label,
    Ornament,
    Paragraph,
    Quote,
)
from sourcebook_indexer.formats.commonmark import escape, image, inclusion, language_name
from sourcebook_indexer.formats.names import word_set
from sourcebook_indexer.formats.rst import tables
from sourcebook_indexer.formats.rst.objects import Namespace, sphinx_id

if TYPE_CHECKING:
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


class Directives:
    def __init__(self, scanner: "Scanner") -> None:
        self._scanner = scanner
        self._lines = scanner.lines
        self._blocks = scanner.blocks
        self._namespace = Namespace()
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
            **dict.fromkeys(("include", "literalinclude"), self._inclusion),
            **dict.fromkeys(("image", "figure"), self._image),
            "availability": self._availability,
            **dict.fromkeys(("toctree", "autosummary"), self._list_of_links),
            "glossary": self._glossary,
        }

    def read(self, name: str, row: int, argument: str, end: int) -> None:
        name = name.lower().removeprefix("py:").removeprefix("std:")
        if name not in _UNSEEN and "namespace" not in name:
            self._readers.get(name, self._other)(self._parse(name, row, argument, end))

    def _parse(self, name: str, row: int, argument: str, end: int) -> Directive:
        texts, arguments = self._lines.texts, [argument] if argument else []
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
        self._scanner.scan(directive.body, directive.end)

    def _titled(self, directive: Directive) -> None:
        self._add_caption(directive.row, directive.argument)
        self._transparent(directive)

    def _add_caption(self, row: int, text: str) -> None:
        if text:
            self._blocks.append(Caption(row, text))

    def _with_text(self, directive: Directive, first_line: str) -> None:
        """Reads a directive whose text may begin on its own line."""
        if not first_line:
            self._transparent(directive)
            return
        self._lines.restart(directive.row, first_line, directive.end)
        self._scanner.scan(directive.row, directive.end)

    def _admonition(self, directive: Directive) -> None:
        name = directive.name
        self._blocks.append(Quote(directive.row, name if name in ADMONITIONS else "note"))
        self._add_caption(directive.row, "See also" if name == "seealso" else "")
        if name == "admonition":
            self._titled(directive)
        else:
            self._with_text(directive, "".join(directive.arguments[:1]))
        self._blocks.append(CLOSE)

    def _version_note(self, directive: Directive) -> None:
        version, _, text = "".join(directive.arguments[:1]).partition(" ")
        if directive.name == "deprecated-removed":
            removal, _, text = text.partition(" ")
            version += f", removed in {removal}"
        has_text = text or self._lines.next_text(directive.row + 1, directive.end) < directive.end
        lead = f"*{VERSION_NOTES[directive.name]} {version}".rstrip() + (":*" if has_text else ".*")
        self._blocks.append(Quote(directive.row, "version"))
        self._with_text(directive, f"{lead} {text}".rstrip())
        self._blocks.append(CLOSE)

    def _code(self, directive: Directive) -> None:
        name, arguments = directive.name, directive.arguments
        self._add_caption(directive.row, directive.options.get("caption", ""))
        language = _CODE_LANGUAGES.get(name) or language_name(directive.argument) or self._scanner.language
        # Code may follow without the blank line that Sphinx asks for.
        first = arguments if name in ("math", "productionlist", "parsed-literal") else arguments[1:]
        code = "\n".join([*first, self._lines.verbatim(directive.body, directive.end)]).strip("\n")
        self._blocks.append(Code(directive.row, code, language))

    def _module(self, directive: Directive) -> None:
        name = "".join(directive.arguments[:1])[:200]
        self._namespace.module = "" if name == "None" else name
        if directive.name != "currentmodule":
            self._blocks.append(Label(directive.row, f"module-{name}", defines=name, stays=True))
            metadata = self._scanner.metadata
            if not any(isinstance(block, Paragraph) for block in self._blocks[:12]):
                metadata.summary = metadata.summary or directive.options.get("synopsis", "")
        self._transparent(directive)

    def _setting(self, directive: Directive) -> None:
        if directive.name == "highlight":
            self._scanner.language = language_name(directive.argument)
        elif directive.name == "program":
            self._namespace.program = "" if directive.argument == "None" else directive.argument[:200]
        else:
            self._scanner.metadata.title = directive.argument

    def _table(self, directive: Directive) -> None:
        row, options = directive.row, directive.options
        self._add_caption(row, directive.argument)
        has_header = options.get("header-rows", "0") != "0"
        if directive.name == "csv-table":
            body = self._lines.verbatim(directive.body, directive.end)
            self._blocks.append(tables.csv_table(row, options.get("header", ""), body, has_header))
            return
        start = len(self._blocks)
        self._transparent(directive)
        inside = self._blocks[start:]
        labels = [block for block in inside if isinstance(block, Label)]
        self._blocks[start:] = [*labels, tables.list_table(row, inside, has_header)]

    def _list_of_links(self, directive: Directive) -> None:
        if "hidden" in directive.options:
            return
        self._add_caption(directive.row, directive.options.get("caption", ""))
        role = "doc" if directive.name == "toctree" else "obj"
        for row in range(directive.body, directive.end):
            if (target := self._lines.texts[row].removesuffix(".rst")) and "*" not in target:
                self._blocks += [Item(row), Paragraph(row, f":{role}:`{target}`"), CLOSE]

    def _glossary(self, directive: Directive) -> None:
        lines, end = self._lines, directive.end
        row = lines.next_text(directive.body, end)
        while row < end:
            margin, first = lines.indents[row], row
            while row < end and lines.indents[row] == margin:
                row += 1
            stop = lines.block_end(row, end, margin)
            written = [
                text.partition(" : ")[0] for text in lines.texts[first:row] if not text.startswith(".. ")
            ]
            if terms := [term for text in written if (term := self._scanner.inline.plain(text).strip())]:
                self._blocks.append(Entry(first, terms, terms, [sphinx_id("term", term) for term in terms]))
            self._scanner.scan(row, stop)
            self._blocks += [CLOSE] * bool(terms)
            row = stop

    def _inclusion(self, directive: Directive) -> None:
        # A name in angle brackets is one of docutils' own lists of characters.
        if directive.arguments and not directive.argument.startswith("<"):
            self._blocks.append(Ornament(directive.row, inclusion(directive.argument)))
        self._transparent(directive)

    def _image(self, directive: Directive) -> None:
        alternative = escape(directive.options.get("alt", ""))
        self._blocks.append(Ornament(directive.row, image(alternative, "".join(directive.arguments))))
        self._transparent(directive)

    def _availability(self, directive: Directive) -> None:
        self._blocks.append(Quote(directive.row, "version"))
        self._with_text(directive, f"*Availability:* {''.join(directive.arguments[:1])}")
        self._blocks.append(CLOSE)

    def _other(self, directive: Directive) -> None:
        """An object's description, a project's own cross-reference target, or unknown text."""
        name, row = directive.name, directive.row
        if not directive.arguments or _FILE.fullmatch(directive.argument):
            self._inclusion(directive)
            return
        signatures = re.sub(r"\\\n|\\(?=[*_])", "", "\n".join(directive.arguments)).split("\n")
        entry = self._namespace.entry(row, name, signatures, directive.options.get("module"))
        if entry is None:
            self._blocks.append(Paragraph(row, directive.argument))
            self._transparent(directive)
        elif self._is_target(directive, entry):
            self._blocks += [Label(row, sphinx_id("std", name, each), defines=each) for each in entry.names]
        else:
            self._describe(directive, entry)

    def _is_target(self, directive: Directive, entry: Entry) -> bool:
        """What Sphinx's `add_crossref_type` makes: a name for the heading or text below, with no body."""
        is_custom = entry.anchors[:1] == [sphinx_id(directive.name, *entry.names[:1])]
        has_body = directive.options or self._lines.next_text(directive.body, directive.end) < directive.end
        return is_custom and not has_body and directive.name not in ("envvar", "confval")

    def _describe(self, directive: Directive, entry: Entry) -> None:
        row, namespace = directive.row, self._namespace
        self._blocks.append(entry)
        for option in _SHOWN_OPTIONS:
            if value := directive.options.get(option):
                self._blocks += [Item(row), Paragraph(row, f"**{option.title()}:** {value}"), CLOSE]
        outer, namespace.owner = namespace.owner, namespace.members_owner(directive.name, entry)
        self._transparent(directive)
        namespace.owner = outer
        self._blocks.append(CLOSE)
