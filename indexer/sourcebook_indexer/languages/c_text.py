"""What is done to C and C++ before the parser runs.

Most of a large tree is `#define` lines, function bodies, tables and comments. None needs a syntax tree,
so they are taken out, and only their line ends stay. Then the macros that decorate a declaration are blanked,
since the parser would take them for its name.
"""

import re

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages import comments
from sourcebook_indexer.languages.model import Import, Parameter, ParsedFile, Symbol, Visibility
from sourcebook_indexer.languages.syntax import MAX_VALUE_BYTES, blanked

# From a brace that opens a function or a table, over indented lines, to a brace in the margin.
BODY = lazy_regex(
    rb"\{(?:(?<=\)\n\{)|(?<=[)=] \{)|(?<=\) const \{))"
    rb"(?:\n(?:[\t /][^\n]*+|#(?![ \t]*define)[^\n]*+|\w+:(?!:)[^\n]*+)?(?=\n))++(?=\n\})"
)
# Some code, and then a `#define`, an `#include`, or comments that end their lines.
NEXT_DIRECTIVE = lazy_regex(
    rb"""
    ( (?: [^\#"'/]++ | /(?![/*]) | COMMENT(?!\n) | "(?:[^"\\\n]++|\\[\s\S])*+" | '(?:[^'\\\n]|\\.)' | ["']
        | \#(?![ \t]*+(?:define[ \t]++\w|include[ \t]*+[<"])) )*+ )
    ( \#[ \t]*+ (?: define[ \t]++(\w++)(\([^)]*+\))? | include[ \t]*+[<"]([^>"\n]*+) )
        (?: [^\n/\\"]++ | \\\n? | "(?:[^"\\\n]++|\\.)*+" | " | /(?![/*]) | COMMENT(?=[ \t]*+[^\s/]) )*+
    | (?: (?://.*|COMMENT) (?:\s*+(?=//))? )++ | /\*[\s\S]* | \Z )
    """.replace(b"COMMENT", rb"/\*[^*]*+\*++(?:[^/*][^*]*+\*++)*+/"),
    re.VERBOSE,
)
CONDITION = lazy_regex(
    rb"#(?<![^\s]#)[ \t]*(?:if(?:n?def)?|elif|else|endif|undef|error|pragma|nullable|(?:end)?region)\b"
    rb"(?:.*\\\n)*.*"
)
OTHER_BRANCH = lazy_regex(
    rb"#(?<![^\s]#)[ \t]*el(?:se|if)\b.*+((?:\n(?![ \t]*#[ \t]*(?:if|el|endif)).*)*+)(?!\s*#[ \t]*if)"
)

ARGUMENTS = rb"\ ?\( (?: [^()\n] | \( (?: [^()\n] | \([^()\n]*\) )* \) )*+ \)"
CAPITALS = rb"_*[A-Z][A-Z0-9]*_[A-Z0-9_]++\b"

DECORATION = lazy_regex(
    rb"""
    \b(?=[_A-Zan]) (?:
        # Compilers' and the Linux kernel's: `static int __init setup(void)`.
        _{2,4} (?: attribute__ | declspec | aligned | printf | scanf | section | alloc_size
                 | acquires | releases | must_hold ) ARGUMENTS
      | _{2,4} (?: \w*(?:init|exit)(?:data|const|_memblock)?
                 | \w+_(?:inline|unused|check|mostly|aligned|in_smp|layout)
                 | cold | force | iomem | packed | percpu | pure | rcu | ref | sched | used | user | visible
                 | weak | noreturn | kprobes | bitwise )\b (?!\ ?\()
      | (?: asmlinkage | noinline | noinstr | notrace )\b
        # `typedef int (WINAPI *callback)(void)`
      | (?<=\() [A-Z][A-Z_]++ (?=\ ?\*\ ?\w+\)\s*\()
        # `ZLIB_API int inflate(void)`
      | (?:[A-Z0-9_]+_)? (?: API | DEPRECATED | EXPORT | EXTERN | INLINE | NODISCARD
                           | CONSTEXPR\d* | CONSTEVAL | NOEXCEPT | FINAL )_?\b (?=\s+[\w:{;~])
        # `class VISIBLE Widget {` and `class ALIGNED_TO(8) Widget {`
      | (?: (?<=\bclass\ ) | (?<=\bstruct\ ) ) [A-Z][A-Z0-9_]+ (?=\ +(?!final\b)\w+(?:\ \w+)?\s*[:{])
      | (?<=\ ) CAPITALS ARGUMENTS (?=\ +\w+(?:\ final)?\ ?[:{])
        # `DEPRECATED_IN(2) static int size();`
      | CAPITALS (?:ARGUMENTS)? (?=\s+(?:static|inline|constexpr|explicit|virtual|void|int|bool
                                        |template|namespace|class|struct|public|protected|private)\b)
        # `void lock() const LOCKS_EXCLUDED(mutex) {`
      | (?: (?<=\)\ ) | (?<=\)\ const\ ) ) CAPITALS (?:ARGUMENTS)? (?=\s*[{;])
        # `PRIVATE_UNLESS_TESTED:`
      | (?<=\ \ ) CAPITALS :(?=\n)
        # `BEGIN_NAMESPACE`, alone on its line, but not a type above its function's name.
      | (?<=[^,\\=(]\n) CAPITALS (?=\n(?![a-z*]\w*\ ?\(|\s*[}=;,]))
    )
    """.replace(b"ARGUMENTS", ARGUMENTS).replace(b"CAPITALS", CAPITALS),
    re.VERBOSE,
)
# Lines of a struct that each hold only a macro, which stands for some fields.
FIELD_MACROS = lazy_regex(
    rb"[;{](?:\s*\n[ \t]++%s(?:%s)?[ \t]*+(?=\n))++(?!\s*[={(])" % (CAPITALS, ARGUMENTS), re.VERBOSE
)
# `EXPORT(void boil(int degrees))`
WRAPPED_FUNCTION = lazy_regex(rb"(\n%s\()(\w[\w *]*[ *]\w+\([^(){};]*\))\)" % CAPITALS)
LIST_OPENING = lazy_regex(rb"\benum\b[^;{}]*\{$|[=,{]\s*\{$")
DIRECTIVE = lazy_regex(rb"#\s*(?:define|if|ifdef|ifndef|elif|undef)\s+$")


def without_decorations(source: bytes) -> bytes:
    def blank(found: re.Match[bytes]) -> bytes:
        is_subject = DIRECTIVE.search(source, max(found.start() - 24, 0), found.start())
        return found[0] if is_subject else b" " * len(found[0])

    def blank_fields(found: re.Match[bytes]) -> bytes:
        is_list = LIST_OPENING.search(source, max(found.start() - 80, 0), found.start() + 1)
        return found[0] if is_list else found[0][:1] + blanked(found[0][1:])

    source = WRAPPED_FUNCTION.sub(lambda found: blanked(found[1]) + found[2] + b" ", source)
    source = FIELD_MACROS.sub(blank_fields, source)
    return DECORATION.sub(blank, source)


def without_conditions(source: bytes) -> bytes:
    """`#if` may part anything, so it is blanked. So is an `#else` that repeats a piece of a declaration."""

    def unless_whole(branch: re.Match[bytes]) -> bytes:
        code = re.sub(rb"//.*|/\*.*?\*/|\n\s*#.*", b"", branch[1]).rstrip()
        is_whole = code.endswith((b";", b"}", b",")) and code.count(b"{") == code.count(b"}")
        return branch[0] if is_whole else blanked(branch[0])

    return CONDITION.sub(lambda found: blanked(found[0]), OTHER_BRANCH.sub(unless_whole, source))


def without_bodies(source: bytes) -> bytes:
    return BODY.sub(_emptied, source)


def _emptied(body: re.Match[bytes]) -> bytes:
    source, start = body.string, body.start()
    head = source.rfind(b"\n", 0, start - 1) + 1
    while source.endswith((b",\n", b"(\n"), 0, head):
        head = source.rfind(b"\n", 0, head - 1) + 1
    # An indented function, such as a method, ends before the brace in the margin.
    is_indented = source[head] in b" \t" and not source.startswith(b"\n", start - 1)
    return body[0] if is_indented or b"#define" in body[0] else b"{" + b"\n" * body[0].count(b"\n")


def read_directives(source: bytes, lines: list[bytes], file: ParsedFile, visibility: Visibility) -> bytes:
    """Adds each `#define` and `#include` to the file. Returns the source without them and its comments."""
    kept, line, follows_comment, trailed = [], 1, False, None
    for code, text, name, parameters, header in NEXT_DIRECTIVE.findall(source):
        first = line + (1 if code == b"\n" else code.count(b"\n"))
        is_same_line, line = first == line, first + text.count(b"\n")
        kept.append(code if line == first else code + b"\n" * (line - first))
        if name:
            signature = b" ".join(text.split()).decode(errors="replace")
            symbol = trailed = Symbol(
                name.decode(), "macro", first, first, line, signature, (), 0, visibility
            )
            file.symbols.append(symbol)
            if parameters or line > first or len(text) > MAX_VALUE_BYTES:
                _complete_macro(symbol, parameters.decode(errors="replace"))
            if follows_comment:
                comments.attach(symbol, comments.above(lines, first - 1, b"//"))
        elif header:
            file.imports.append(Import(header.decode(errors="replace"), "*", "", first))
        elif trailed and is_same_line and trailed.last_line == first and not trailed.doc:
            column = lines[first - 1].rfind(text.partition(b"\n")[0])
            comments.attach(trailed, comments.after(lines, first - 1, column))
        follows_comment = not (name or header)
    return b"".join(kept)


def _complete_macro(symbol: Symbol, parameters: str) -> None:
    names = re.findall(r"[\w.]+", parameters)
    symbol.parameters = tuple(
        Parameter(name.strip("."), kind="rest" if "." in name else "") for name in names
    )
    symbol.signature = symbol.signature.replace(" \\", "").replace("\\ ", " ")
    if len(symbol.signature) > MAX_VALUE_BYTES:
        last = ")" if parameters else f" {symbol.name}"
        symbol.signature = f"{symbol.signature.partition(last)[0]}{last} …"
