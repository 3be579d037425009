"""What is known of a definition beyond its name. In each sample it is called `x`."""

import pytest

from sourcebook_indexer.languages.registry import parse


def x_in(extension, source):
    symbols = parse(f"a.{extension}", source.encode()).symbols
    return next(each for each in symbols if each.name.lower() == "x")


@pytest.mark.parametrize(
    ("extension", "source", "doc", "line"),
    [
        ("py", 'def x():\n    """\n    One.\n\n      Two.\n    """', "One.\n\n  Two.", 3),
        ("py", 'x = 1\n"One."', "One.", 2),
        ("py", "#: One.\n#: Two.\nx = 1", "One.\nTwo.", 1),
        ("py", "class A:\n  def __init__(self):\n    self.x = 1  #: One.", "One.", 3),
        ("py", "y = 1  #: Other.\nx = 1  # Plain.", "", 0),
        (
            "go",
            "package a\n// One.\n//\n//\tTwo.\n//go:noinline\nfunc X() {\n\treturn\n}\n",
            "One.\n\n\tTwo.",
            2,
        ),
        ("go", "package a\ntype T struct {\n\tY int // Other.\n\tX int // One.\n}", "One.", 4),
        ("go", "package a\n// All.\nconst (\n\tY = iota\n\tX\n)", "All.", 2),
        (
            "ts",
            "/**\n * One.\n * * Two.\n */\n// eslint-disable-next-line\nexport const x = 1",
            "One.\n* Two.",
            2,
        ),
        ("ts", "function f(options: {\n  /** One. */\n  x?: number\n}) {}", "One.", 2),
        ("ts", "type T = Partial<A & { /** One. */\n /** Two. */ x: 1 }>", "Two.", 2),
        ("ts", "class A {\n  /** One. */\n  @bound\n  x() {}\n}", "One.", 2),
        ("ts", "/** Other. */\nenum E { x }", "", 0),
        ("js", "/** The licence. */\n\nfunction x() {}", "", 0),
        ("rs", "// Plain.\n/// One.\n#[inline]\npub fn x() {}", "One.", 2),
        ("rs", "#[cfg(a)]\n/// One.\npub fn x() {}", "One.", 2),
        ("rs", "mod x {\n    //! One.\n}", "One.", 2),
        ("java", "class A {\n  /** One. */\n  @Override\n  void x() {}\n}", "One.", 2),
        ("kt", "/**\n * One /* two */.\n */\nfun x() = 1\n", "One /* two */.", 2),
        ("c", "enum e {\n\tY, /**< Other. */\n\tX, /**< One.\n\t Two. */\n};", "One.\nTwo.", 3),
        ("c", "struct s {\n\tint y; /* Other. */\n\tint x;\n};", "", 0),
        ("c", "#define Y 1 /* Other. */\n#define X 2 // One.\n", "One.", 2),
        ("c", "/*\n#define X 1\n*/\n/* One. */\n#define X 2\n", "One.", 4),
        ("cc", "/// One.\ntemplate <class T>\nvoid x(T);", "One.", 1),
        (
            "cs",
            "class A {\n  /// <summary>One.</summary>\n  [Pure]\n  int X => 1;\n}",
            "<summary>One.</summary>",
            2,
        ),
        ("rb", "# frozen_string_literal: true\n# One.\ndef x; end", "One.", 2),
        ("php", "<?php\n/** One. */\n#[Pure]\nfunction x() {}", "One.", 2),
    ],
)
def test_doc_comment(extension, source, doc, line):
    symbol = x_in(extension, source)
    assert (symbol.doc, symbol.doc_line) == (doc, line)


@pytest.mark.parametrize(
    ("extension", "source", "parameters"),
    [
        (
            "py",
            "def x(a, /, b: A[int, F(gt=0)] = ',', # c, d\n *e, f=lambda g, h: 1, **i): pass",
            "a///positional | b/A[int, F(gt=0)]/','/ | e///rest | f//lambda g, h: 1/keyword | i///keywords",
        ),
        ("go", "package a\nfunc X(a, b int, c ...any) {}", "a/int// | b/int// | c/any//rest"),
        (
            "ts",
            "function x(a?: (b: B, c: C) => D, { e }: E = {}, ...f: F[]) {}",
            "a/(b: B, c: C) => D//optional | { e }/E/{}/ | f/F[]//rest",
        ),
        ("js", "const x = a => a", "a///"),
        ("rs", "fn x<'a>(&'a mut self, mut a: M<&'a A, B>) {}", "self/// | a/M<&'a A, B>//"),
        ("java", "class A { void x(@N Map<A, B> a, int... b) {} }", "a/Map<A, B>// | b/int...//rest"),
        ("kt", "fun x(a: Int = f(1, 2), vararg b: B) = 1\n", "a/Int/f(1, 2)/ | b/B//rest"),
        (
            "c",
            "int x(char *a[2], void (*b)(int), struct c);",
            "a/char *[2]// | b/void (*)(int)// | /struct c//",
        ),
        ("c", "#define X(a, b...) a\n", "a/// | b///rest"),
        ("cs", "class A { void X(int a = 1, params B[] b) {} }", "a/int/1/ | b/params B[]//rest"),
        ("rb", "def x(a, b = 1, c:, **d) end", "a/// | b//1/ | c///keyword | d///keywords"),
        ("php", "<?php function x(?int $a = null, ...$b) {}", "a/?int/null/ | b/...//rest"),
    ],
)
def test_parameters(extension, source, parameters):
    found = x_in(extension, source).parameters
    assert " | ".join(f"{each.name}/{each.type}/{each.default}/{each.kind}" for each in found) == parameters


def test_a_signature_keeps_every_parameter_but_no_long_value():
    parameters = ", ".join(f"option_{number}: int = {number}" for number in range(500))
    assert x_in("py", f"def x({parameters}): pass").signature == f"def x({parameters})"
    assert x_in("py", "x = [\n" + "1,\n" * 500 + "]").signature == "x = […"


@pytest.mark.parametrize(
    ("extension", "source", "visibility"),
    [
        ("py", 'def x(): ":meta private:"', "private"),
        ("py", "def f():\n  def x(): pass", "private"),
        ("go", "package a\nvar x int", "internal"),
        ("js", "function x() {}", "public"),
        ("js", "function x() {}\nexport function y() {}", "private"),
        ("js", "export const y = 1, x = 2", "public"),
        ("ts", "class A { #x = 1 }", "private"),
        ("ts", "/** @internal */\nexport function x() {}", "internal"),
        ("d.ts", "declare function x(): void; export function y(): void", "public"),
        ("d.ts", "declare function x(): void; export {}", "private"),
        ("rs", "pub struct A { x: u8 }", "private"),
        ("rs", "pub(crate) fn x() {}", "internal"),
        ("rs", "pub trait A { fn x(); }", "public"),
        ("rs", "#[macro_export]\nmacro_rules! x { () => {} }", "public"),
        ("java", 'class A { @N("private x") int x; }', "internal"),
        ("java", "interface A { void x(); }", "public"),
        ("kt", "internal fun x() = 1\n", "internal"),
        ("c", "static int x(void) { return 1; }", "private"),
        ("h", "static inline int x(void) { return 1; }", "public"),
        ("cc", "class A { int x; };", "private"),
        ("cc", "class A { public: int y; protected: int x; };", "protected"),
        ("cs", "class A { int x; }", "private"),
        ("rb", "class A\n private\n class << self\n def y; end\n end\n def x; end\nend", "private"),
        ("rb", "class A\n class << self\n private\n end\n def x; end\nend", "public"),
        ("rb", "class A\n def x; end\n protected :x\nend", "protected"),
        ("php", "<?php class A { private static function x() {} }", "private"),
    ],
)
def test_visibility(extension, source, visibility):
    assert x_in(extension, source).visibility == visibility


@pytest.mark.parametrize(
    ("extension", "source", "deprecated"),
    [
        ("py", "@typing.deprecated('no')\ndef x(): pass", True),
        ("py", "def x():\n  'One.'\n  warnings.warn('no', DeprecationWarning)", True),
        ("py", 'def x(a):\n  """One.\n\n  :param a:\n    .. deprecated:: 2\n  """', False),
        ("go", "package a\n// One.\n//\n// Deprecated: no.\nfunc X() {}", True),
        ("ts", "/** @deprecated no */\nfunction x() {}", True),
        ("rs", '#[deprecated(note = "no")]\nfn x() {}', True),
        ("rs", "#[allow(deprecated)]\nfn x() {}", False),
        ("java", "@Deprecated class X {}", True),
        ("cs", '[Obsolete("no")] class X {}', True),
    ],
)
def test_deprecation(extension, source, deprecated):
    assert x_in(extension, source).deprecated is deprecated


@pytest.mark.parametrize(
    ("extension", "source"),
    [
        ("py", "class X(A[T], b.C, metaclass=M): pass"),
        ("go", "package a\ntype X struct {\n\t*A\n\tb.C\n\tD int\n}"),
        ("go", "package a\ntype X interface {\n\tA\n\tb.C\n\tD()\n}"),
        ("ts", "class X extends A<T> implements b.C {}"),
        ("ts", "interface X extends A<T>, b.C {}"),
        ("ts", "type X = A<T> & b.C & { d: 1 }"),
        ("rs", "trait X: A<T> + b::C + 'static {}"),
        ("java", "class X extends A<T> implements b.C {}"),
        ("kt", "class X : A<T>(1), b.C\n"),
        ("cc", "class X : public A<T>, b::C {};"),
        ("cs", "class X : A<T>, b.C {}"),
        ("rb", "class X < A\n include b::C\nend"),
        ("php", "<?php class X extends A { use \\b\\C; }"),
    ],
)
def test_bases(extension, source):
    assert x_in(extension, source).bases == ("A", "b.C")


@pytest.mark.parametrize(
    ("extension", "source"),
    [
        ("py", "\n@a\ndef x():\n  pass\n\ny = 1"),
        ("go", "package a\nfunc X() {\n\treturn\n}\n"),
        ("c", "\nint x(void) {\n\treturn 1;\n}\n"),
        ("c", "\n#define X \\\n\t1 + \\\n\t2\n"),
        ("rs", "/// One.\n#[a]\nfn x() {\n}\n"),
    ],
)
def test_extent(extension, source):
    symbol = x_in(extension, source)
    assert (symbol.first_line, symbol.last_line) == (2, 4)


@pytest.mark.parametrize(
    ("path", "source", "package"),
    [
        ("a.py", '# Licence.\n"""One."""', ""),
        ("a.go", "// Licence.\n\n// One.\npackage tea", "tea"),
        ("a.rs", "// Licence.\n//! One.\nfn f() {}", ""),
        ("package-info.java", "/** One. */\npackage tea.house;", "tea.house"),
        ("a.ts", "/**\n * One.\n * @module\n */", ""),
    ],
)
def test_a_file_has_its_own_comment(path, source, package):
    file = parse(path, source.encode())
    assert (file.doc.partition("\n")[0], file.package) == ("One.", package)
