"""The languages that are read. To add one, write its module and list it here."""

import re
from typing import NamedTuple

from sourcebook_indexer.languages import (
    c,
    csharp,
    go,
    java,
    javascript,
    kotlin,
    language,
    php,
    python,
    ruby,
    rust,
)

LANGUAGES = {
    each.name: each
    for each in (
        *(python.PYTHON, javascript.JAVASCRIPT, go.GO, rust.RUST, java.JAVA),
        *(kotlin.KOTLIN, c.C, csharp.CSHARP, ruby.RUBY, php.PHP),
    )
}
_BY_EXTENSION = {extension: each for each in LANGUAGES.values() for extension in each.extensions.split()}
_BY_INTERPRETER = {program: each for each in LANGUAGES.values() for program in each.interpreters.split()}
_TITLES = [title for each in LANGUAGES.values() for title in each.titles]
SUPPORTED = f"{', '.join(_TITLES[:-1])} and {_TITLES[-1]}"

_INTERPRETER = re.compile(rb"#! *(?:\S*/env +(?:-\S+ +|\w+=\S* +)*)?(?:\S*/)?([a-z]+)")


def language_of(path: str, head: bytes = b"") -> language.Language | None:
    """By the file's extension, or else by the `#!` line with which `head`, its first bytes, starts."""
    stem, _, extension = path.rpartition("/")[2].rpartition(".")
    if stem and extension in _BY_EXTENSION:
        return _BY_EXTENSION[extension]
    script = _INTERPRETER.match(head)
    return _BY_INTERPRETER.get(script[1].decode()) if script else None


# What follows serves the on-demand look-up.


class Language(NamedTuple):
    grammar: str
    rules: str
    """A module of `grammars`."""
    shapes: tuple[str, ...]
    """RE2 for the lines that might define `NAME`. A false match costs a parse; a miss loses a definition."""
    function_start: re.Pattern[bytes] | None = None
    """Opens a body that defines nothing, and that ends at the next `}` in the margin."""
    false_lead: re.Pattern[bytes] | None = None
    """Starts a common line that fits a shape and defines nothing."""


PYTHON = Language(
    "python",
    "python",
    shapes=(
        r"\b(?:def|class|type)\s+NAME",
        r"(?:^|[=;:,])[\s(\[]*(?:self\.)?NAME(?:,[\w.,* ]*)?[)\]]?\s*(?::|=[^=])",  # assigned
    ),
)
GO = Language(
    "go",
    "go",
    shapes=(
        r"^\s*func\s*(?:\(.*\)\s*)?NAME",
        r"^(?:type|var|const)\b[^=]*NAME",
        r"^\s+(?:/\*.*\*/ *)?(?:\w+, *)*NAME(?:, *\w+)*(?:\s+[^:\s]|[(\[=]|,?$)",  # in a group or a type
        r"(?:struct|interface) ?\{.*NAME",
    ),
    function_start=re.compile(rb"\nfunc [^/\n]*\{\n"),
)
JAVASCRIPT = Language(
    "javascript",
    "javascript",
    shapes=(
        r"\b(?:function|class|const|let|var|interface|type|enum|namespace|module)[\s*'\"]+(?:[\w$]+\.)*NAME",
        r"(?:^|[{};,(/|])\s*(?:(?:@\w+(?:\(.*\))?|[a-z]+)\s+)*"  # a member, after its modifiers
        r"[*#'\" ]*NAME['\"]?[?!]?\s*(?:[(<:=;]|,?\s*(?:$|/[/*]))",
        r"\.#?NAME\s*=(?:[^=]|$)",
        r"\b(?:enum|export (?:const|let)|var|let) .*NAME",  # one of several on a line
    ),
)
RUST = Language(
    "rust",
    "rust",
    shapes=(
        r"\b(?:fn|struct|enum|union|trait|type|const|static(?: mut)?|mod|macro_rules!)\s*NAME",
        r"^\s+(?:#\[.*\] *)?(?:pub(?:\(.*\))? +)?NAME *(?:[,({=/]|:[^:]|:?$)",  # a field or a variant
        r"\{(?:.*,)? *(?:pub +)?NAME *:[^:]|\benum .*NAME",  # the same, on its owner's line
    ),
)
JAVA = Language(
    "java",
    "java",
    shapes=(
        r"\b(?:class|interface|record)\s+NAME|\benum .*NAME",
        r"[\w>\],/]\s+NAME\s*(?:[(=;,)\[{/]|$)|[>\]]NAME",  # after its type
        r"^\s*(?:\w+,\s*)*NAME\s*(?:[(,;{=/]|$)",  # a constructor or an enumeration's constant
    ),
    false_lead=re.compile(rb"\s*(?:\* |// |(?:return|throw|if|import) )"),
)
C = Language(
    "c",
    "c",
    shapes=(
        r"#\s*define\s+NAME|^NAME\s*(?:[(=;,\[:<]|__|$)|^typedef.*NAME|\benum\b.*\{.*NAME",
        r"\b(?:struct|union|enum)\b[^(;]*NAME\s*(?:[{/]|$)",
        r"^[\w}](?:[^=(]|\(\(.*\)\)|\(\d[\d, ]*\))*NAME(?:\s+__\w+)*\s*(?:[(=;,\[:)]|$)",  # at the margin
        r"^(?:static )?(?:DEFINE_\w+|DECLARE_\w+|\w*LIST_HEAD)\(NAME",
        r"\(\s*\*[\w\s*]*NAME\s*[)\[]",  # a pointer to a function
        r"^\s+(?:\w+(?: = \w+)?, *)*NAME\s*(?:[,=/]|:\s*\d|$)",  # an enumerator
        r"^\s+(?:\}|\w+[\s*])[\w\s*,:\[\]]*NAME(?:\s+__\w+)*\s*[;,:\[]",  # a field
    ),
    function_start=re.compile(rb"\)\n\{\n"),
    false_lead=re.compile(rb"(?:class|struct|union) \w+;$|\s*(?://|return )"),
)
CPP = Language(
    "cpp",
    "c",
    shapes=(
        *C.shapes,
        r"\b(?:class|struct|namespace)\b[^;]*NAME\s*(?:final\b|[A-Z_:{</]|$)",
        r"\b(?:using|concept)\s+NAME|\btypedef\b.*NAME",
        r"[\w>*&][\s*&]+NAME\s*(?:[({=;\[<]|[A-Z_]+\(|$)",  # after its type
        r"^[^=(]*::NAME\s*[(=<;\[]|^\s*NAME\s*[(;<]",
    ),
    function_start=C.function_start,
    false_lead=C.false_lead,
)

BY_EXTENSION = {
    **dict.fromkeys(("py", "pyi"), PYTHON),
    **dict.fromkeys(("js", "mjs", "cjs", "jsx"), JAVASCRIPT),
    **dict.fromkeys(("ts", "mts", "cts"), JAVASCRIPT._replace(grammar="typescript")),
    **dict.fromkeys(("h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "ipp", "tcc", "inl"), CPP),
    "c": C,
    "tsx": JAVASCRIPT._replace(grammar="tsx"),
    "go": GO,
    "rs": RUST,
    "java": JAVA,
}


def language_by_name(path: str) -> Language | None:
    return BY_EXTENSION.get(path.rpartition(".")[2])
