"""Blanks out the macros that decorate a C or C++ declaration, which a parser would take for its name."""

import re

ARGUMENTS = rb"\ ?\( (?: [^()\n] | \( (?: [^()\n] | \([^()\n]*\) )* \) )*+ \)"
CAPITALS = rb"_*[A-Z][A-Z0-9]*_[A-Z0-9_]++\b"

DECORATION = re.compile(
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
      | (?:[A-Z0-9_]+_)? (?: API | EXPORT | EXTERN | INLINE | NODISCARD | CONSTEXPR\d* | CONSTEVAL | NOEXCEPT
                           | FINAL )\b (?=\s+[\w:{;~])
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
DIRECTIVE = re.compile(rb"#\s*(?:define|if|ifdef|ifndef|elif|undef)\s+$")


def without_decorations(source: bytes) -> bytes:
    def blank(found: re.Match[bytes]) -> bytes:
        is_subject = DIRECTIVE.search(source, max(found.start() - 24, 0), found.start())
        return found[0] if is_subject else b" " * len(found[0])

    return DECORATION.sub(blank, source)
