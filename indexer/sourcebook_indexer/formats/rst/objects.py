"""The names and anchors that Sphinx gives to documented objects."""

import re
import unicodedata

from sourcebook_indexer.formats.blocks import Description
from sourcebook_indexer.formats.names import flags_in

MAX_SIGNATURE_CHARACTERS = 1000

# Extensions add kinds such as `coroutinemethod` and `autoclass`.
_PYTHON_KIND = re.compile(r"\w*(?:function|method|class|exception|attribute|property|data|decorator)|type")
_PYTHON_NAME = re.compile(r"(?:async |await |@)?(\w[\w.$]*+|\$[\w.$]*+)")
_FUNCTION_POINTER = re.compile(r"[^(]*+\(\s*+\*\s*+(\w++)\s*+\)\s*+\(")
_C_NAME = re.compile(r"(?<![\w.:~])[A-Za-z_~][\w.:~]*+")
_CUSTOM_NAME = re.compile(r"""([^\s(=]++)(?: ?[(\[<=].*)?""")


def sphinx_id(*parts: str) -> str:
    """As `sphinx.util.nodes.make_id`, which keeps case, dots and underscores."""
    bare = unicodedata.normalize("NFKD", "-".join(parts)).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-zA-Z0-9._]+", "-", bare).lstrip("-0123456789._").rstrip("-")


class Namespace:
    """The module, class and program that the page is describing at the moment."""

    def __init__(self) -> None:
        self.module = ""
        self.owner = ""
        self.program = ""

    def entry(
        self, row: int, directive: str, signatures: list[str], module: str | None
    ) -> Description | None:
        """None if the directive does not describe an object."""
        domain, _, kind = directive.rpartition(":")
        usages = [signature[:MAX_SIGNATURE_CHARACTERS] for signature in signatures]
        if domain in ("", "py", "js") and _PYTHON_KIND.fullmatch(kind):
            entry = self._python_entry(row, signatures, self.module if module is None else module, kind)
            entry.targets = [f"{domain or 'py'}:{name}" for name in entry.names]
            return entry
        if domain in ("c", "cpp"):
            names, anchors = self._c_names(domain, kind, usages)
        elif kind in ("option", "cmdoption"):
            names = [name for usage in usages for name in flags_in(usage) or re.findall(r"^[^\s=]+", usage)]
            spelt = [name if name.startswith("-") else f"arg-{name}" for name in names]
            anchors = [sphinx_id("cmdoption", *self.program.split(), name) for name in spelt]
        elif kind in ("describe", "object"):
            names, anchors = [name for usage in usages for name in flags_in(usage)], []
        elif domain == "http":
            signatures = [f"{kind.upper()} {signature}" for signature in signatures]
            names, anchors = usages, [f"{kind}-{re.sub('[<>:/ ]', '-', usage)}" for usage in usages]
        else:
            names = [_custom_name(domain, kind, usage) for usage in usages]
            anchors = [sphinx_id(kind, name) for name in names]
        targets = [f"{directive}:{name}" for name in names]
        if domain in ("c", "cpp"):
            targets = [anchor.replace(".", ":", 1) for anchor in anchors]
        elif kind in ("option", "cmdoption"):
            targets = [f"option:{'-'.join(self.program.split())} {name}" for name in names]
        return Description(row, signatures, names, anchors, targets) if all(names) else None

    def _c_names(self, domain: str, kind: str, declarations: list[str]) -> tuple[list[str], list[str]]:
        """Sphinx scopes everything nested in a type, though a user would scope only its members."""
        names = [name for declaration in declarations if (name := _c_name(declaration))]
        owner = self.owner and f"{self.owner}."
        scoped = [owner + name.removeprefix(owner) for name in names]
        return scoped if kind in ("member", "var") else names, [f"{domain}.{name}" for name in scoped]

    def _python_entry(self, row: int, signatures: list[str], module: str, kind: str) -> Description:
        shown, names = [], []
        for signature in signatures:
            found = _PYTHON_NAME.match(signature)
            name = found[1][:MAX_SIGNATURE_CHARACTERS] if found else ""
            owner = "" if name.startswith(f"{self.owner}.") else self.owner
            is_qualified = kind.startswith("auto") and name.startswith(f"{module}.")
            prefix = "".join(f"{part}." for part in ("" if is_qualified else module, owner) if part)
            names += [prefix + name] if name else []
            # Sphinx shows the module before a function or class, but not before a member.
            is_member = owner or "." in name
            visible = (owner and f"{owner}.") if is_member else prefix
            shown.append(visible + signature if name and signature.startswith(name) else signature)
        names = list(dict.fromkeys(names))
        return Description(row, shown, names, [anchor for name in names if (anchor := sphinx_id(name))])

    def inside(self, directive: str, entry: Description, module: str) -> tuple[str, str]:
        """The module and the class that the content of `entry` belongs to."""
        name = "".join(entry.names[-1:]).removeprefix(f"{module}.")[:MAX_SIGNATURE_CHARACTERS]
        if name and directive.endswith(("class", "exception", ":struct", ":union", ":enum", "c:type")):
            return module, name
        return module, (_PYTHON_KIND.fullmatch(directive) and name.rpartition(".")[0]) or self.owner


def _custom_name(domain: str, kind: str, usage: str) -> str:
    """Empty for an argument that reads like a sentence."""
    if kind.endswith("command"):
        # `b(reak) [lineno]` is the command `break`.
        return re.split(r" [\[<-]", usage)[0].replace("(", "").replace(")", "")
    named = _CUSTOM_NAME.fullmatch(usage)
    return named[1] if named else usage if domain else ""


def _c_name(declaration: str) -> str:
    if pointer := _FUNCTION_POINTER.match(declaration):
        return pointer[1]
    names = _C_NAME.findall(re.split(r"[(\[=]| : ", declaration, maxsplit=1)[0])
    return names[-1] if names else ""
