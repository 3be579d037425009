"""What is known of each language without parsing it: how a definition looks, and where a file can be cut."""

import re
from typing import NamedTuple


class Language(NamedTuple):
    grammar: str
    rules: str
    """A module of `grammars`."""
    shape: str
    """RE2 for any line that might define `NAME`. A false match costs a parse; a miss loses a definition."""
    cut: re.Pattern[bytes] | None = None
    """Matches, from a line end, up to a point between two top-level items. None where nothing stands alone."""
    quotes: tuple[bytes, ...] = ()
    """Each opens and closes text that can span lines."""
    brackets: tuple[tuple[bytes, bytes], ...] = ((b"/*", b"*/"),)
    """The same, where the two ends differ."""


CLOSING_BRACE = re.compile(rb"\n\}[^{(,\n]*\n")

PYTHON = Language(
    "python",
    "python",
    r"\b(?:def|class|type)[ \t]+NAME|(?:^|[=;:] *|, *)[ \t(\[]*(?:self\.)?NAME(?:,[\w., ]*[)\]]?)? *(?::|=[^=])",
    re.compile(rb"\n(?=(?:async def|def|class) )"),
    (b'"""', b"'''"),
    (),
)
GO = Language(
    "go",
    "go",
    r"^func[ \t]*(?:\(.*\) *)?NAME|^(?:type|var|const)\b[^=\n]*NAME"
    r"|^[ \t]+(?:/\*.*\*/ *)?(?:\w+, *)*NAME(?:, *\w+)*(?:[ \t]+[^: \t\n]|[(\[=]|,?$)|(?:struct|interface) ?\{.*NAME",
    re.compile(rb"\n[})]\n"),
    (b"`",),
)
JAVASCRIPT = Language(
    "javascript",
    "javascript",
    r"\b(?:function|class|const|let|var|interface|type|enum|namespace|module)[ \t*]+(?:[\w$]+\.)*NAME"
    r"|(?:^|[{};,(])[ \t]*(?:(?:@\w+(?:\(.*\))?|[a-z]+)[ \t]+)*[*'\"]*NAME['\"]?[?!]? *(?:[(<:=;]|,?[ \t]*(?:$|/[/*]))"
    r"|\.NAME *=[^=]|\b(?:enum|export|var|let|readonly|private|public|protected) .*NAME",
    CLOSING_BRACE,
    (b"`",),
)
RUST = Language(
    "rust",
    "rust",
    r"\b(?:fn|struct|enum|union|trait|type|const|static|mut|mod|macro_rules!)[ \t]*NAME"
    r"|^[ \t]+(?:#\[.*\] *)?(?:pub(?:\(.*\))? +)?NAME *(?:[,({=/]|:[^:]|$)|[{,] *(?:pub +)?NAME *:[^:]|\benum .*NAME",
    CLOSING_BRACE,
    brackets=((b"/*", b"*/"), (b'r#"', b'"#'), (b'r"\n', b'"')),
)
JAVA = Language(
    "java",
    "java",
    r"\b(?:class|interface|enum|record)[ \t]+NAME|[\w>\],][ \t]+NAME *[(=;,)\[{]|^[ \t]*NAME *(?:[(,;{=/]|$)|\benum .*NAME",
)
C = Language(
    "c",
    "c",
    r"#[ \t]*define[ \t]+NAME|\b(?:struct|union|enum)\b[^(;\n]*NAME[ \t]*(?:[{/]|$)|^NAME|\benum\b.*\{.*NAME"
    r"|^[\w}][^=(\n]*NAME(?:[ \t]+__\w+)*[ \t]*(?:[(=;,\[:)]|$)|\([ \t]*\*[\w \t*]*NAME[ \t]*[)\[]|^typedef.*NAME"
    r"|^[ \t]+(?:\w+, *)*NAME[ \t]*(?:[,=/]|:[ \t]*\d|$)|^[ \t]+(?:\}|\w+[ \t*])[\w \t*,:\[\]]*NAME(?:[ \t]+__\w+)*[ \t]*[;,:\[]",
    CLOSING_BRACE,
)
CPP = Language(
    "cpp",
    "c",
    C.shape
    + r"|\b(?:class|struct|namespace|using|concept|typedef)\b[^(;\n]*NAME|[\w>*&][ \t*&]+NAME[ \t]*[({=;\[]"
    r"|^[^=(\n]*::NAME *[(=<]|^[ \t]*NAME *\(",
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
SUPPORTED = "Python, Go, JavaScript, TypeScript, Rust, Java, C and C++"
HEADER_SAMPLE_BYTES = 64 * 1024
CPP_MARKS = re.compile(
    rb"\n[ \t]*(?:namespace\b[\w :]*\s*\{|template ?<|class \w[\w ]*\s*[:{;]|public:|using \w)"
)


def language_by_name(path: str) -> Language | None:
    return BY_EXTENSION.get(path.rpartition(".")[2])


def language_of(path: str, source: bytes) -> Language:
    """A `.h` file is C unless it shows signs of C++."""
    if path.endswith(".h") and not CPP_MARKS.search(source, 0, HEADER_SAMPLE_BYTES):
        return C
    return BY_EXTENSION[path.rpartition(".")[2]]
