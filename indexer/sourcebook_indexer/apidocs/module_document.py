"""Writes the reference of one Python file: Markdown, with a section for each public object."""

from collections.abc import Container

from sourcebook_indexer.apidocs.docstrings import Row, markdown_rows, plain, summary
from sourcebook_indexer.apidocs.model import Member
from sourcebook_indexer.apidocs.namespace import Found
from sourcebook_indexer.apidocs.public import Interface, public_members
from sourcebook_indexer.formats.document import Document, Section

CATEGORY = "api"
NAMES_IN_SUMMARY = 8


def module_document(interface: Interface, path: str, shown: Container[int]) -> Document | None:
    """Leaves out what pages have `shown`. None when nothing of substance remains."""
    name, module = interface.namespace.names[path], interface.namespace.files[path].module
    is_public = name in interface.modules
    has_introduction = is_public and module.doc and id(module) not in shown
    writer = _Writer(interface, shown)
    writer.add_section([name], 1, body_rows(module) if has_introduction else [], 1)
    for member in sorted(module.members.values(), key=lambda member: member.line):
        if (names := interface.names(Found(path, member))) and (member.kind != "attribute" or member.doc):
            writer.add_object(member, names, 1, 2)
    if len(writer.sections) == 1 and not has_introduction:
        return None
    objects = [section.heading.rpartition(".")[2] for section in writer.sections if section.level == 2]
    # As in Sphinx, since a package may export a function under the name of its module.
    writer.sections[0].anchor = f"module-{name}"
    writer.sections[0].defines = [name] if is_public else []
    return Document(
        path=path,
        kind="api",
        title=name,
        summary=summary(module.doc) or _listing(objects),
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
    fields = [field for field in public_members(member) if is_plain_field(field)]
    fields = [field for field in fields if field.signature or field.kind == "property"]
    if (constructor := member.members.get("__init__")) and not constructor.doc:
        fields.append(constructor)
    head = f"class {member.name}{member.signature}{':' if fields else ''}"
    return "\n    ".join([head, *map(declaration, fields)])


def is_plain_field(member: Member) -> bool:
    return member.kind in ("attribute", "property") and not member.doc


def body_rows(member: Member) -> list[Row]:
    """What stands under an object's heading."""
    if member.kind == "module":
        return [Row("", 1), *markdown_rows(member)]
    line = min(member.line, member.doc_line or member.line)
    code = [Row(text, line, "code") for text in declaration(member).split("\n")]
    rows = [Row("", line), Row("```python", line), *code, Row("```", line)]
    return [*rows, Row("", line), *markdown_rows(member)] if member.doc else rows


def spellings(names: list[str], depth: int) -> list[str]:
    """An object's full names, then how it is written once imported: `Client`, or `Client.get`."""
    short = (".".join(name.split(".")[-depth:]) for name in names)
    return list(dict.fromkeys([*names, *short]))


class _Writer:
    def __init__(self, interface: Interface, shown: Container[int]) -> None:
        self.interface = interface
        self.shown = shown
        self.texts: list[str] = []
        self.lines: list[int] = []
        self.sections: list[Section] = []

    def add_object(self, member: Member, names: list[str], depth: int, level: int) -> None:
        """`depth` is 1 for a module's member; `level` is that of its heading."""
        is_shown = id(member) in self.shown
        if not is_shown:
            rows = body_rows(member)
            self.add_section(spellings(names, depth), min(level, 6), rows, rows[0].line)
        for inner in public_members(member) if member.kind == "class" else ():
            # What is left of a class that a page shows is worth a section only for its docstring.
            if inner.doc or not (is_shown or is_plain_field(inner)):
                inner_names = [f"{name}.{inner.name}" for name in names]
                inner_names += self.interface.inherited_names(member, inner)
                self.add_object(inner, inner_names, depth + 1, level + (not is_shown))

    def add_section(self, names: list[str], level: int, body: list[Row], line: int) -> None:
        section = Section(heading=names[0], anchor=names[0], level=level, row=len(self.texts), defines=names)
        section.aliases = [name for name in names[1:] if "." in name]
        section.prose = plain("\n".join(row.text for row in body if row.kind == "prose"))
        section.code = "\n".join(row.text for row in body if row.kind == "code")
        self.sections.append(section)
        for row in Row(f"{'#' * level} `{names[0]}`", line), *body, Row("", line):
            self.texts.append(row.text)
            self.lines.append(max(row.line, self.lines[-1]) if self.lines else row.line)


def _listing(names: list[str]) -> str:
    more = f" and {len(names) - NAMES_IN_SUMMARY} more" if len(names) > NAMES_IN_SUMMARY else ""
    return f"Defines {', '.join(names[:NAMES_IN_SUMMARY])}{more}." if names else ""
