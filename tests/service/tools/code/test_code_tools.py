import re
import threading

import msgspec
import pytest

from sourcebook_indexer import open_bundle
from sourcebook_indexer.base.errors import DamagedBundle, SourcebookError
from sourcebook_indexer.grep import scan
from sourcebook_indexer.library.projects import Projects
from sourcebook_service.tools.code import grep as grep_tool
from sourcebook_service.tools.code.grep import GREP, GrepArguments
from sourcebook_service.tools.tool import Context
from tests.support import needs_git, needs_symlinks, sourcebook

NOTICE = re.compile(r"\n\[[^\n]*\. Use ([^\n]*) to continue\.\]\Z")


def pages(server, tool, **arguments):
    """Each reply without its notice, following the notices to the end."""
    resume = {}
    while True:
        reply = server.call(tool, **arguments | resume)
        assert len(reply.encode()) <= 16_000
        assert not reply.startswith("Error:"), reply
        yield NOTICE.sub("", reply)
        if not (notice := NOTICE.search(reply)):
            return
        resume = dict(pair.split("=") for pair in notice[1].split())


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (
            {"pattern": r"steep\("},
            ["src/pot.py:4: def steep(leaves):", "docs/brewing.md:3: Call steep() and wait."],
        ),
        (
            {"pattern": ".steep(", "literal": True, "ignore_case": True},
            ["src/pot.py:5:     return leaves.Steep()"],
        ),
        ({"pattern": "steep", "files_only": True, "context": 2}, ["src/pot.py", "docs/brewing.md"]),
        ({"pattern": "steep", "path": "./docs/"}, ["docs/brewing.md:3: Call steep() and wait."]),
        ({"pattern": "steep", "glob": "*.{md,txt}"}, ["docs/brewing.md:3: Call steep() and wait."]),
        ({"pattern": "steep", "glob": "!src", "files_only": True}, ["docs/brewing.md"]),
        (
            {"pattern": "import k", "context": 1, "glob": None},
            ["src/pot.py:1: import kettle", "src/pot.py-2- "],
        ),
        ({"pattern": "pour$"}, ["src/odd/crlf.py:1: pour"]),
        ({"pattern": "^needle"}, ["src/odd/feed.py:3: needle", "src/odd/large.py:65001: needle"]),
        ({"pattern": " needle"}, ["src/odd/latin.py:1: café needle"]),
        ({"pattern": "xneedle"}, [f"src/odd/wide.py:1: …{'x' * 197}needle{'é' * 98}…"]),
        (
            {"pattern": "sip", "limit": "2", "offset": 2},
            [
                "cups/000.py:2: sip 1",
                "cups/000.py:4: sip 3",
                "[Showing matches 2-3; more follow. Use offset=4 to continue.]",
            ],
        ),
    ],
)
def test_grep(server, arguments, expected):
    assert server.call("code__grep", **arguments).split("\n") == expected


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("grep", {"pattern": "STEEP"}, 'no matches for "STEEP". Try a shorter pattern, or ignore_case.'),
        ("grep", {"pattern": "(a+)+$", "path": "src/odd/backtrack.py"}, "no matches"),
        ("grep", {"pattern": r"kettle\n"}, "cannot span lines"),
        ("grep", {"pattern": r"tea\|coffee"}, "write alternatives as a|b"),
        (
            "grep",
            {"pattern": "steep("},
            "not a valid RE2 pattern: missing ). Escape punctuation with \\, or use literal",
        ),
        ("grep", {"pattern": "a(?=b)"}, "RE2 lacks look-ahead"),
        ("grep", {"pattern": "a(?!b)"}, "RE2 lacks look-ahead"),
        ("grep", {"pattern": "(?<=a)b"}, "RE2 lacks look-behind"),
        ("grep", {"pattern": "(?<!a)b"}, "RE2 lacks look-behind"),
        ("grep", {"pattern": r"(a)\1"}, "RE2 lacks back-references"),
        ("grep", {"pattern": "(?P<a>a)(?P=a)"}, "RE2 lacks back-references"),
        ("grep", {"pattern": r"a\C"}, "would match across lines"),
        ("grep", {"pattern": r"\<steep\>"}, "write a word's edge as \\b"),
        ("grep", {"pattern": r"\pL{1000}"}, "too large"),
        ("grep", {"pattern": "a" * 2001}, "the limit is 2000"),
        ("grep", {"pattern": "steep", "glob": "*.rs"}, 'no file matches the glob "*.rs"'),
        ("grep", {"pattern": "steep", "offset": 9}, "past the end: there are 3 matches"),
        ("grep", {"pattern": "steep", "path": "src/od"}, "Did you mean one of: src/odd"),
        ("read", {"path": "pot.py"}, "Did you mean one of: src/pot.py?"),
        ("read", {"path": "src/pott.py"}, "Did you mean one of: src/pot.py"),
        ("read", {"path": "../../etc/passwd"}, "is outside the snapshot"),
        ("read", {"path": "/home/ann/teapot/src/pot.py"}, "root. Did you mean one of: src/pot.py?"),
        ("read", {"path": "tests/test_pot.py"}, "was left out of the bundle: test"),
        ("read", {"path": "src"}, "is a folder. List it with code__ls."),
        ("read", {"path": "src/pot.py", "offset": 9}, "src/pot.py has 8 lines"),
        ("find", {"pattern": "pott.py"}, "Did you mean one of: pot.py"),
        ("find", {"pattern": "*.{py,md"}, "has a { without its }"),
        ("find", {"pattern": "{}"}, "no file matches"),
        ("ls", {"path": "src", "offset": 4}, "there are 3 entries"),
    ],
)
def test_errors(server, tool, arguments, message):
    reply = server.call(f"code__{tool}", **arguments)
    assert reply.startswith("Error:")
    assert message in reply
    assert "re2.cc" not in server.log


@pytest.mark.parametrize(
    "arguments", [{"limit": 1000}, {"limit": 37, "context": 1}, {"limit": 101, "context": 3}, {"context": 50}]
)
def test_grep_notices_give_everything_once(server, bundle, arguments):
    whole = sourcebook("grep", "--index", bundle, "sip", "-C", arguments.get("context", 0)).stdout
    assert "\n".join(pages(server, "code__grep", pattern="sip", **arguments)) + "\n" == whole
    assert len(set(whole.splitlines())) == len(whole.splitlines()) >= 150 * 12


def test_wide_context_under_a_long_path_fits(make_bundle):
    bundle = open_bundle(
        make_bundle({f"{'d' * 200}/{'e' * 200}.py": f"{'é' * 300}\n" * 60 + "tea\n" + "cup\n" * 60})
    )
    text = GREP.render(
        GREP.run(Context(projects=Projects([bundle])), GrepArguments(pattern="tea", context=50))
    )
    assert ":61: tea" in text
    assert len(text.encode()) < 15_400


@needs_git
@needs_symlinks
def test_read_links_to_the_tag_and_follows_a_symbolic_link(server):
    link = "https://github.com/tea/teapot/blob/v1/src/pot.py#L4-L5"
    assert server.call("code__read", path="src/pot.py", offset=4, limit=2).startswith(f"{link}\n")
    assert "\nL1: # Brewing\n" in server.call("code__read", path="README.md")


def test_read(server):
    _, *lines = server.call("code__read", path="src/pot.py", offset=4, limit=2).split("\n")
    assert lines == [
        "L4: def steep(leaves):",
        "L5:     return leaves.Steep()",
        "[Showing lines 4-5 of 8. Use offset=6 to continue.]",
    ]
    assert server.call("code__read", path="src/odd/feed.py").endswith("\nL2: \f\nL3: needle")
    assert server.call("code__read", path="src/empty.py").endswith("\n[The file is empty.]")


def test_read_notices_give_a_huge_line_once(server):
    lines = [
        line for page in pages(server, "code__read", path="src/odd/wide.py") for line in page.split("\n")[1:]
    ]
    assert "".join(line.removeprefix("L1: ") for line in lines[:-1]) == "x" * 50_000 + "needle" + "é" * 20_000
    assert lines[-1] == "L2: end"


def test_find_and_ls(server):
    assert server.call("code__find", pattern="{brew,po}*") == "docs/brewing.md\nsrc/pot.py"
    assert server.call("code__find", pattern="l*.py", path="src") == "src/odd/large.py\nsrc/odd/latin.py"
    assert server.call("code__ls", path="src/") == "empty.py\nodd/\npot.py"
    assert server.call("code__ls", path="src/pot.py") == "src/pot.py"
    names = [f"{cup:03}.py" for cup in range(150)]
    assert "\n".join(pages(server, "code__ls", path="cups", limit=50)).split() == names
    assert "\n".join(pages(server, "code__find", pattern="[0-9]*")).split() == [
        f"cups/{name}" for name in names
    ]


def test_live_configuration_is_hidden(server, bundle):
    assert "lapsang" in sourcebook("grep", "--index", bundle, "flavour").stdout
    replies = [
        server.call("code__grep", pattern="flavour"),
        server.call("code__grep", pattern="flavour", glob="*.yaml"),
        server.call("code__read", path="conf/live.yaml"),
        server.call("code__ls", path="conf"),
        server.call("code__find", pattern="live.*"),
    ]
    assert all(reply.startswith("Error: no ") for reply in replies), replies
    assert "conf/" not in server.call("code__ls")
    assert server.call("code__grep", pattern="^", context=9, limit=1).startswith("cups/000.py:1:")


def test_bundle_without_source_says_how_to_get_one(make_bundle):
    bundle = make_bundle({"guide.md": "# Tea\n"})
    assert sourcebook("grep", "--index", bundle, "Tea").stdout == "guide.md:1: # Tea\n"
    for command in ("grep", "def"), ("read", "pot.py"), ("find", "*.py"):
        assert "no source code. To get one" in sourcebook(*command, "--index", bundle, status=1).stderr


@pytest.fixture
def context(bundle):
    return Context(projects=Projects([open_bundle(bundle)]))


@pytest.mark.parametrize(
    "options",
    [
        {"pattern": "sip|needle", "context": 1, "limit": 70},
        {"pattern": "^[^0-9]+$", "offset": 9},
        {"pattern": "e", "files_only": True},
    ],
)
def test_time_limit_says_how_to_go_on(context, monkeypatch, options):
    arguments = GrepArguments(**options)
    whole = GREP.run(
        msgspec.structs.replace(context, capped=False), msgspec.structs.replace(arguments, limit=10**6)
    )
    monkeypatch.setattr(grep_tool, "TIME_LIMIT_SECONDS", 0)
    monkeypatch.setattr(scan, "MIN_STEP_BYTES", 1)
    lines, stops = [], 0
    while True:
        result = GREP.run(context, arguments)
        lines += result.lines
        if not result.notice:
            break
        stops += "later files may match" in result.notice.summary
        arguments = msgspec.structs.replace(arguments, **result.notice.resume)
    assert lines == whole.lines
    assert stops > 1


def test_long_search_stops_when_cancelled(context):
    cancelled = threading.Event()
    cancelled.set()
    with pytest.raises(SourcebookError, match="cancelled"):
        GREP.run(msgspec.structs.replace(context, cancelled=cancelled), GrepArguments(pattern="sip"))


@pytest.mark.parametrize("part", ["text", "signatures", "block-signatures", "blocks", "paths", "files"])
def test_damage_is_never_answered_from(make_bundle, part):
    folder = make_bundle({"pot.py": "steep\n"})
    (file,) = folder.glob(f"*/code/{part}")
    file.write_bytes(bytes(byte ^ 2 for byte in file.read_bytes()))
    with pytest.raises(DamagedBundle, match=part):
        GREP.run(Context(projects=Projects([open_bundle(folder)])), GrepArguments(pattern="steep"))
