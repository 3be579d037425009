"""Reads a Python file's definitions, docstrings and imports.

tree-sitter does the parsing, so a syntax error spoils only the code around it, and syntax newer than the
running interpreter reads like any other.
"""

import inspect
import re
from collections.abc import Iterator

from tree_sitter import Node

from sourcebook_indexer.apidocs.model import Member, SourceFile
from sourcebook_indexer.languages.python import is_overload, prepare
from sourcebook_indexer.languages.syntax import one_line, parse, text_of

BRANCHES = {
    *("if_statement", "elif_clause", "else_clause", "try_statement", "except_clause", "finally_clause"),
    *("with_statement", "block", "ERROR"),
}
MAIN_GUARD = re.compile(rb"if\s+__name__\s*==\s*.__main__")
DOC_COMMENT = re.compile(rb"[ \t]*#: ?(.*)")
ESCAPES = {"\\\\": "\\", '\\"': '"', "\\'": "'", "\\\n": "\n"}
MAX_VALUE_CHARACTERS = 80
MAX_CLASS_DEPTH = 8


def read_source_file(source: bytes) -> SourceFile:
    """Runs in the parsing process."""
    return _Reader(source).read()


class _Reader:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.file = SourceFile(
            module=Member(name="", kind="module", line=1), runs_as_script=source.startswith(b"#!")
        )
        self.overload_lines: set[int] = set()

    def read(self) -> SourceFile:
        self.read_body(parse("python", prepare(self.source)), self.file.module, 0)
        return self.file

    def text(self, node: Node | None) -> str:
        return text_of(self.source, node)

    def statements(self, body: Node) -> Iterator[Node]:
        pending = body.named_children[::-1]
        while pending:
            node = pending.pop()
            if node.type == "if_statement" and MAIN_GUARD.match(self.source, node.start_byte):
                self.file.runs_as_script = True
            elif node.type in BRANCHES:
                pending += node.named_children[::-1]
            elif node.type != "comment":
                yield node.children[0] if node.type == "expression_statement" else node

    def read_body(self, body: Node, owner: Member, depth: int) -> None:
        documented: Member | None = owner
        for node in self.statements(body):
            kind, previous, documented = node.type, documented, None
            if kind in ("string", "concatenated_string") and previous:
                self.read_docstring(node, previous)
            elif kind in ("function_definition", "class_definition", "decorated_definition"):
                self.read_definition(node, owner, depth)
            elif owner.kind == "module" and self.source.startswith(b"__all__", node.start_byte):
                self.read_exports(node)
            elif kind in ("assignment", "type_alias_statement"):
                documented = self.read_assignment(node, owner)
            elif kind in ("import_statement", "import_from_statement") and owner.kind == "module":
                self.read_import(node)

    def read_docstring(self, node: Node, member: Member) -> None:
        raw = ""
        for string in [node] if node.type == "string" else node.named_children:
            if string.type == "string":
                opening, closing = string.children[0], string.children[-1]
                piece = self.source[opening.end_byte : closing.start_byte].decode(errors="replace")
                # Other escapes stay as written: a `\n` would part the rows from the file's lines.
                plain = "r" not in self.text(opening).lower()
                raw += re.sub(r"\\[\\\"'\n]", lambda found: ESCAPES[found[0]], piece) if plain else piece
        blank_lines = raw.count("\n", 0, len(raw) - len(raw.lstrip()))
        member.doc, member.doc_line = inspect.cleandoc(raw).strip(), _line(node) + blank_lines

    def read_definition(self, node: Node, owner: Member, depth: int) -> None:
        decorators = " ".join(self.text(child) for child in node.children if child.type == "decorator")
        node = node.child_by_field_name("definition") or node
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if not name or not body:
            return
        member = Member(name=self.text(name), kind="function", line=_line(name))
        colon = next((child for child in node.children if child.type == ":"), body)
        header = one_line(self.source, node, colon.start_byte)
        member.signature = re.sub(r"^(async )?\w+\s+\w+\s*", "", header)
        if node.type == "class_definition":
            self.read_class(node, body, member, depth)
        else:
            self.read_function(node, body, member, decorators)
        if self.supersedes(member, owner.members.get(member.name)):
            owner.members[member.name] = member
        if is_overload(node):
            self.overload_lines.add(member.line)

    def supersedes(self, member: Member, known: Member | None) -> bool:
        """A docstring decides. Else the first stands, unless it is a placeholder or an overload."""
        if known and bool(known.doc) != bool(member.doc):
            return bool(member.doc)
        return not known or known.kind == "attribute" or known.line in self.overload_lines

    def read_class(self, node: Node, body: Node, member: Member, depth: int) -> None:
        member.kind = "class"
        if bases := node.child_by_field_name("superclasses"):
            written = (self.text(base).partition("[")[0] for base in bases.named_children)
            member.bases = [base for base in written if re.fullmatch(r"[\w.]+", base)]
        if depth < MAX_CLASS_DEPTH:
            self.read_body(body, member, depth + 1)

    def read_function(self, node: Node, body: Node, member: Member, decorators: str) -> None:
        words = re.findall(r"@(classmethod|staticmethod)\b", decorators)
        member.prefix = " ".join([*words, "async"] if node.children[0].type == "async" else words)
        if re.search(r"@[\w.]*(property|\.setter|\.deleter)\b", decorators):
            result = node.child_by_field_name("return_type")
            member.kind = "property"
            member.signature = f": {one_line(self.source, result, result.end_byte)}" if result else ""
        first = next(self.statements(body), None)
        if first and first.type in ("string", "concatenated_string"):
            self.read_docstring(first, member)
        if member.name == "__init__":
            self.read_instance_attributes(body, member)

    def read_instance_attributes(self, body: Node, constructor: Member) -> None:
        previous = None
        for node in self.statements(body):
            if node.type == "string" and previous:
                self.read_docstring(node, previous)
            is_attribute = node.type == "assignment" and self.source.startswith(b"self.", node.start_byte)
            previous = self.read_assignment(node, constructor) if is_attribute else None

    def read_assignment(self, node: Node, owner: Member) -> Member | None:
        target, annotation, value = map(node.child_by_field_name, ("left", "type", "right"))
        name = self.text(target).partition("[")[0] if node.type != "assignment" else self.text(target)
        if owner.kind == "function":
            name, value = name.removeprefix("self."), None
        if not name.isidentifier() or name in owner.members:
            return None
        member = owner.members[name] = Member(name=name, kind="attribute", line=_line(node))
        if annotation:
            member.signature = f": {one_line(self.source, annotation, annotation.end_byte)}"
        if value and value.end_byte - value.start_byte <= MAX_VALUE_CHARACTERS:
            member.signature += f" = {one_line(self.source, value, value.end_byte)}"
            if owner.kind == "module" and value.type in ("identifier", "attribute"):
                self.file.aliases[name] = self.text(value)
        self.read_doc_comment(node, member)
        return member

    def read_doc_comment(self, node: Node, member: Member) -> None:
        """Sphinx's `#:` comments, after an assignment or on the lines above it."""
        rows: list[bytes] = []
        start = self.source.rfind(b"\n", 0, node.start_byte) + 1
        while start:
            start = self.source.rfind(b"\n", 0, start - 1) + 1
            if not (comment := DOC_COMMENT.match(self.source, start)):
                break
            rows.insert(0, comment[1])
        if trailing := DOC_COMMENT.match(self.source, node.end_byte):
            rows, member.doc_line = [trailing[1]], member.line
        else:
            member.doc_line = member.line - len(rows)
        member.doc = b"\n".join(rows).decode(errors="replace").strip()

    def read_exports(self, node: Node) -> None:
        statement = re.sub(r"#.*", "", self.text(node))
        self.file.exported += re.findall(r"[\"'](\w+)[\"']", statement)
        rest = re.sub(r"^__all__(\.append|\.extend|\s*:[^=]*)?|[\"']\w+[\"']", "", statement)
        replaces = node.type == "assignment" and statement.count("__all__") == 1
        is_literal = not re.search(r"\w", rest)
        self.file.exports_only_those = is_literal and (replaces or self.file.exports_only_those)

    def read_import(self, node: Node) -> None:
        origin = self.text(node.child_by_field_name("module_name"))
        if node.children[-1].type == "wildcard_import":
            self.file.star_imports.append(origin)
        for imported in node.children_by_field_name("name"):
            name = self.text(imported.child_by_field_name("name") or imported)
            local = self.text(imported.child_by_field_name("alias")) or name
            separator = "." if origin and not origin.endswith(".") else ""
            self.file.imports.setdefault(local, origin + separator + name)


def _line(node: Node) -> int:
    return node.start_point[0] + 1
