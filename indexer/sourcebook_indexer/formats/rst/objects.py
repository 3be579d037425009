"""The names and anchors that Sphinx gives to documented objects."""

import re
import unicodedata

from sourcebook_indexer.formats.blocks import Entry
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

    def entry(self, row: int, directive: str, signatures: list[str], module: str | None) -> Entry | None:
        """None if the directive does not describe an object."""
        domain, _, kind = directive.rpartition(":")
        usages = [signature[:MAX_SIGNATURE_CHARACTERS] for signature in signatures]
        if domain in ("", "py", "js") and _PYTHON_KIND.fullmatch(kind):
            return self._python_entry(row, signatures, self.module if module is None else module, kind)
        if domain in ("c", "cpp"):
            names = [name for usage in usages if (name := _c_name(usage))]
            owner = self.owner and f"{self.owner}."
            scoped = [owner + name.removeprefix(owner) for name in names]
            is_member = kind in ("member", "var")
            return Entry(
                row, signatures, scoped if is_member else names, [f"{domain}.{name}" for name in scoped]
            )
        if kind in ("option", "cmdoption"):
            names = [name for usage in usages for name in flags_in(usage) or re.findall(r"^[^\s=]+", usage)]
            program = self.program.split()
            spelt = [name if name.startswith("-") else f"arg-{name}" for name in names]
            return Entry(row, signatures, names, [sphinx_id("cmdoption", *program, name) for name in spelt])
        if kind in ("describe", "object"):
            return Entry(row, signatures, [name for usage in usages for name in flags_in(usage)], [])
        named = [_CUSTOM_NAME.fullmatch(usage) for usage in usages]
        if kind.endswith("command"):
            # `b(reak) [lineno]` is the command `break`.
            usages = [re.split(r" [\[<-]", usage)[0].replace("(", "").replace(")", "") for usage in usages]
            named = [None] * len(usages)
        if all(named) or domain or kind.endswith("command"):
            names = [name[1] if name else usage for name, usage in zip(named, usages, strict=True)]
            return Entry(row, signatures, names, [sphinx_id(kind, name) for name in names])
        return None

    def _python_entry(self, row: int, signatures: list[str], module: str, kind: str) -> Entry:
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
        return Entry(row, shown, names, [anchor for name in names if (anchor := sphinx_id(name))])

    def members_owner(self, directive: str, entry: Entry) -> str:
        """What the entries nested in `entry` are members of."""
        if entry.names and directive.endswith(("class", "exception", ":struct", ":union", ":enum", "c:type")):
            return entry.names[0].removeprefix(f"{self.module}.")[:MAX_SIGNATURE_CHARACTERS]
        return self.owner


def _c_name(declaration: str) -> str:
    if pointer := _FUNCTION_POINTER.match(declaration):
        return pointer[1]
    names = _C_NAME.findall(re.split(r"[(\[=]| : ", declaration, maxsplit=1)[0])
    return names[-1] if names else ""
