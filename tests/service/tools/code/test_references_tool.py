import json

import pytest

from sourcebook_indexer import SourcebookError, open_bundle
from sourcebook_indexer.library.projects import Projects
from sourcebook_service.tools.code.references import REFERENCES, ReferencesArguments
from sourcebook_service.tools.tool import Context
from tests.support import serving, sourcebook

FILES = {
    "README.md": "# Tea\n\nCall `steep`.\n",
    "tea/__init__.py": "from tea.pot import Pot, steep\n",
    "tea/pot.py": '''\
def steep(leaves):
    """Call steep(leaves)."""
    return leaves and steep(leaves - 1)  # steep again

class Pot:
    def fill(self):
        return f"steep {steep(1)}"

    def serve(self):
        self.fill()
''',
    "tea/bath.py": "def steep(): ...\nsteep()\nclass Tub:\n    def fill(self): ...\n",
    "tea/app.py": """\
from tea import Pot, bath, steep as infuse

def main(pot: Pot, other, steep):
    other.fill()
    pot.fill()
    infuse(1)
    bath.steep()
    return steep, "steep", steeper
""",
    "go.mod": "module example.org/tea\n",
    "urn/urn.go": "package urn\n\ntype Urn struct{}\n\nfunc New() *Urn { return nil }\n\n"
    "func (u *Urn) Tap() {}\n\nfunc (u *Urn) Drain() {\n\tu.Tap()\n}\n\nfunc Unused() {}\n",
    "main.go": 'package main\n\nimport (\n\t"errors"\n\t"example.org/tea/urn"\n)\n\n'
    "func main() {\n\terrors.New(`\n\turn.New()`)\n\turn.New().\n\t\tTap()\n"
    "\tvar a urn.Urn\n\tb := &urn.Urn{}\n\ta.Tap()\n\tb.Tap()\n}\n",
    "words.js": "const a = `brew ${brew()}`, $brew = /brew'/;\n// brew\nbrew('brew');\n",
    "words.rs": "fn a<'b>(c: &'b str) { brew('\"'); }\nconst D: &str = r#\"\n\"brew\"#;\n",
    "words.c": '#include <brew.h>\n/* brew */\n#define B brew("brew")\n',
    "words.rb": '# brew\nputs "#{brew}"\nputs <<~TEXT\n  brew\nTEXT\n',
    "words.php": "<?php\n# brew\necho 'brew';\n$a->brew();\n",
    "Words.cs": 'class A {\n  string b = @"\n  brew";\n  string c = $"{brew}";\n}\n',
    "Words.kt": 'val a = "brew"\nval b = "$brew"\n',
    "Words.java": 'class A {\n  String b = """\n  brew""";\n  int c = brew;\n}\n',
    "many.py": "def drip(): ...\n" + "drip()\nsome.drip()\n" * 400 + "x = " + "1 + " * 200 + "dribble\n",
}


@pytest.fixture(scope="module")
def bundle(make_bundle):
    return make_bundle(FILES)


@pytest.fixture(scope="module")
def ask(bundle):
    context = Context(projects=Projects([open_bundle(bundle)]))
    return lambda name, **others: REFERENCES.run(context, ReferencesArguments(name=name, **others))


@pytest.mark.parametrize(
    ("name", "confirmed", "others"),
    [
        ("tea.steep", "__init__.py:1 app.py:1 app.py:6 pot.py:3 pot.py:7", "app.py:3 app.py:8"),
        ("tea.app.infuse", "__init__.py:1 app.py:1 app.py:6 pot.py:3 pot.py:7", ""),
        ("Pot.fill", "app.py:5 pot.py:10", "app.py:4"),
        ("urn.New", "main.go:11", ""),
        ("errors.New", "main.go:9", ""),
        ("Urn.Tap", "urn.go:10 main.go:15 main.go:16", "main.go:12"),
        (
            "brew",
            "",
            "Words.cs:4 Words.java:4 Words.kt:2 words.c:3 words.js:1 words.js:3 "
            "words.php:4 words.rb:2 words.rs:1",
        ),
    ],
)
def test_the_lines_that_use_a_name(ask, name, confirmed, others):
    found = [(f"{use.path.rpartition('/')[2]}:{use.line}", use.confirmed) for use in ask(name).references]
    assert found == [(each, True) for each in confirmed.split()] + [(each, False) for each in others.split()]


def test_over_mcp(bundle):
    with serving("--index", bundle) as server:
        assert server.call("code__references", name="Pot.fill").splitlines() == [
            "tea/app.py:5: pot.fill()  (in main)",
            "tea/pot.py:10: self.fill()  (in Pot.serve)",
            "These match by name alone:",
            "tea/app.py:4: other.fill()  (in main)",
        ]


def test_the_command_takes_a_path(bundle):
    printed = sourcebook("references", "steep", "tea/bath.py", "--json", "--index", bundle).stdout
    assert json.loads(printed)["references"] == [
        {"path": "tea/bath.py", "line": 2, "text": "steep()", "within": "", "confirmed": True}
    ]


@pytest.mark.parametrize("limit", [300, 1000])
def test_following_the_notices_yields_every_use_once(ask, limit):
    lines, resume = [], {}
    while True:
        page = ask("drip", limit=limit, **resume)
        lines += [use.line for use in page.references]
        if not page.notice:
            break
        resume = page.notice.resume
    assert lines == [*range(2, 802, 2), *range(3, 802, 2)]


def test_a_long_line_is_cut_around_the_name(ask):
    (use,) = ask("dribble").references
    assert use.text.startswith("…") and use.text.endswith("1 + dribble")


@pytest.mark.parametrize(
    ("name", "others", "message"),
    [
        ("Unused", {}, "no use of .Unused.. It is defined at urn/urn.go:13"),
        ("a b", {}, "is not a name"),
        ("steep", {"path": "cups"}, "no file or folder"),
        ("steep", {"offset": 10**30}, "past the end"),
    ],
)
def test_refusals(ask, name, others, message):
    with pytest.raises(SourcebookError, match=message):
        ask(name, **others)
