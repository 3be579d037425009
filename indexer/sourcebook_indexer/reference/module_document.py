"""Writes the reference of one Python file: Markdown, with a section for each public object."""

import re
from collections.abc import Container, Iterable

from sourcebook_indexer.formats.document import Document, Section
from sourcebook_indexer.reference.docstrings import Row, markdown_rows, plain, summary
from sourcebook_indexer.reference.model import Member
from sourcebook_indexer.reference.namespace import Found
from sourcebook_indexer.reference.public import Interface, public_members

CATEGORY = "api"
NAMES_IN_TITLE = 3


def module_document(interface: Interface, path: str, shown: Container[int]) -> Document | None:
    """Leaves out what pages have `shown`. None when nothing of substance remains."""
    name, module = interface.namespace.names[path], interface.namespace.files[path].module
    is_public = name in interface.modules
    has_introduction = is_public and module.doc and id(module) not in shown
    writer = _Writer(shown)
    writer.add_section([name], 1, body_rows(module) if has_introduction else [], 1)
    for member in sorted(module.members.values(), key=lambda member: member.line):
        if (names := interface.names(Found(path, member))) and (member.kind != "attribute" or member.doc):
            writer.add_object(member, names, 2)
    if len(writer.sections) == 1 and not has_introduction:
        return None
    objects = [section.heading for section in writer.sections if section.level == 2]
    title = name if is_public else _listing(objects, NAMES_IN_TITLE)
    if not is_public:
        writer.sections[0].defines = []
    return Document(
        path=path,
        kind="api",
        title=title,
        summary=summary(module.doc) or writer.first_summary or _listing(objects, NAMES_IN_TITLE),
        category=CATEGORY,
        markup="markdown",
        text="\n".join(writer.texts),
        lines=writer.lines,
        sections=writer.sections,
    )


def declaration(member: Member) -> str:
    """As it would stand in a stub file. A class comes with its constructor and its plain fields."""
    if member.kind in ("attribute", "property"):
        return member.name + member.signature
    if member.kind == "function":
        words = [f"@{word}\n" if word != "async" else "async " for word in member.prefix.split()]
        return f"{''.join(words)}def {member.name}{member.signature}"
    fields = [field for field in public_members(member) if is_plain_field(field) and field.signature]
    if (constructor := member.members.get("__init__")) and not constructor.doc:
        fields.append(constructor)
    head = f"class {member.name}{member.signature}{':' if fields else ''}"
    return "\n    ".join([head, *map(declaration, fields)])


def is_plain_field(member: Member) -> bool:
    return member.kind == "attribute" and not member.doc


def body_rows(member: Member) -> list[Row]:
    """What stands under an object's heading."""
    if member.kind == "module":
        return [Row("", 1), *markdown_rows(member)]
    line = min(member.line, member.doc_line or member.line)
    code = [Row(text, line, "code") for text in declaration(member).split("\n")]
    rows = [Row("", line), Row("```python", line), *code, Row("```", line)]
    return [*rows, Row("", line), *markdown_rows(member)] if member.doc else rows


def spellings(names: Iterable[str], member: Member) -> list[str]:
    """The full names of an object, and how it is written once imported: `Client.get`, or `Client`."""
    names = list(names)
    short = re.search(r"\.([A-Z]\w*\..+)$", names[0])
    return list(dict.fromkeys([*names, short[1] if short else member.name or names[0]]))


class _Writer:
    def __init__(self, shown: Container[int]) -> None:
        self.shown = shown
        self.texts: list[str] = []
        self.lines: list[int] = []
        self.sections: list[Section] = []
        self.first_summary = ""

    def add_object(self, member: Member, names: list[str], level: int) -> None:
        if id(member) not in self.shown:
            rows = body_rows(member)
            self.add_section(spellings(names, member), level, rows, rows[0].line)
            self.first_summary = self.first_summary or summary(member.doc)
            level = min(level + 1, 6)
        for inner in public_members(member) if member.kind == "class" else ():
            # What is left of a class that a page shows is worth a section only for its docstring.
            if inner.doc or (inner.kind != "attribute" and id(member) not in self.shown):
                self.add_object(inner, [f"{name}.{inner.name}" for name in names], level)

    def add_section(self, names: list[str], level: int, body: list[Row], line: int) -> None:
        section = Section(heading=names[0], anchor=names[0], level=level, row=len(self.texts), defines=names)
        section.aliases = names[1:]
        section.prose = plain("\n".join(row.text for row in body if row.kind == "prose"))
        section.code = "\n".join(row.text for row in body if row.kind == "code")
        self.sections.append(section)
        for row in Row(f"{'#' * level} `{names[0]}`", line), *body, Row("", line):
            self.texts.append(row.text)
            self.lines.append(max(row.line, self.lines[-1]) if self.lines else row.line)


def _listing(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
