"""A scan must equal RE2 run on each line by itself, whatever the planner and the signatures skip."""

import random
import sys

import pytest
import re2
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.grep import candidates, scan
from sourcebook_indexer.grep.excerpts import Excerpts
from sourcebook_indexer.grep.pattern import Pattern
from sourcebook_indexer.grep.scan import Scan
from sourcebook_indexer.grep.selection import SelectedFiles
from sourcebook_indexer.grep.syntax import ASCII_TWINS
from sourcebook_indexer.snapshot.files import TEXT

KELVIN, LONG_S = ASCII_TWINS
WORDS = [
    "ab",
    "Ab",
    "AB",
    "abc",
    "kas",
    "KAS",
    "k",
    "s",
    "a",
    "b",
    "0",
    "42",
    "_",
    " ",
    "  ",
    "\t",
    "-",
    "]",
    "é",
    "É",
    "茶",
]
ODD_WORDS = [
    KELVIN,
    LONG_S,
    "\f",
    "\r",
    "{",
    "a{,2}",
    "{01}",
    ".",
    "*",
    "\\",
    "(",
    "|",
    "\x01",
    "σ",
    "ς",
    "Σ",
]
ATOMS = [
    *WORDS,
    *(
        KELVIN,
        LONG_S,
        "σ",
        "{",
        "{,2}",
        "{01}",
        r"\.",
        r"\\",
        r"\(",
        r"\n",
        r"\t",
        r"\x61",
        r"\x{212A}",
        r"\141",
        r"\01",
    ),
    *(
        ".",
        r"\d",
        r"\D",
        r"\w",
        r"\W",
        r"\s",
        r"\S",
        r"\p{Han}",
        r"\p{^Greek}",
        "^",
        "$",
        r"\A",
        r"\z",
        r"\b",
        r"\B",
    ),
    *(
        "[ab]",
        "[a-k]",
        "[A-Z]",
        "[Aa]",
        "[^a]",
        "[]a]",
        "[^]a]",
        "[a-]",
        r"[\d-]",
        r"[\]\\]",
        "[aé]",
        f"[{KELVIN}]",
    ),
    *("[[:upper:]]", "[[:^alpha:]]", "[[:space:]a]", "[+-[:alpha:]]", r"[^\x00-\x7f]", r"[\s\S]", r"[\n]"),
    *(r"\Qa.\E", r"\Qab\E", r"\Q\E", r"\Q(|\E", "(?i)", "(?-i)", "(?s)", "(?m)", "(?-m)", "(?U)", "|"),
]
REPEATS = ["*", "+", "?", "??", "+?", "{0}", "{1}", "{2}", "{3}", "{0,1}", "{1,2}", "{2,}"]
OPENINGS = ["(", "(?:", "(?i:", "(?-i:", "(?s-m:", "(?P<name>"]


@pytest.fixture(autouse=True, scope="module")
def small_steps():
    """So that these small snapshots take several steps, and earn all the planning there is."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scan, "MIN_STEP_BYTES", 70)
        patch.setattr(scan, "JOINED_BYTES", 70)
        patch.setattr(candidates, "REFINE_FROM_BYTES", 100)
        patch.setattr(candidates, "NEEDLES_FROM_BYTES", 300)
        yield


def random_pattern(chance, depth=0):
    pieces = []
    for _ in range(chance.randint(1, 4)):
        if depth < 2 and chance.random() < 0.25:
            branches = (random_pattern(chance, depth + 1) for _ in range(chance.randint(1, 3)))
            pieces.append(f"{chance.choice(OPENINGS)}{'|'.join(branches)})")
        else:
            pieces.append(chance.choice(chance.choice([WORDS, ATOMS])))
        if chance.random() < 0.2:
            pieces.append(chance.choice(REPEATS))
    return "".join(pieces)


def random_text(chance, lines):
    words = WORDS * 8 + ODD_WORDS
    return "\n".join("".join(chance.choices(words, k=chance.randint(0, 7))) for _ in range(lines))


def plain_scan(files, pattern, ignore_case):
    options = re2.Options()
    options.log_errors, options.case_sensitive = False, not ignore_case
    search = re2.compile(pattern.encode(), options).search
    return [
        (path, number, line)
        for path in sorted(files, key=lambda path: (path.endswith(".md"), path))
        for number, line in enumerate(files[path].removesuffix("\n").split("\n") if files[path] else [], 1)
        if search(line.encode())
    ]


def grep(snapshot, text, ignore_case=False, **options):
    pattern = Pattern(text, ignore_case=ignore_case)
    excerpts = Excerpts(snapshot, pattern, context=0, room=sys.maxsize, highlight=False)
    found = excerpts.take(Scan(snapshot, pattern, SelectedFiles(snapshot), **options))
    return [(excerpt.path, excerpt.line, excerpt.text) for excerpt in found]


def assert_same_as_plain_scan(files, snapshot, pattern, ignore_case):
    try:
        expected = plain_scan(files, pattern, ignore_case)
    except re2.error:
        with pytest.raises(SourcebookError):
            Pattern(pattern, ignore_case=ignore_case)
    else:
        assert grep(snapshot, pattern, ignore_case) == expected, pattern


@pytest.fixture(scope="module")
def files():
    chance = random.Random(1)
    return {f"{name}.{kind}": random_text(chance, 40) for name in "abc" for kind in ("py", "md")} | {
        "b0.py": ""
    }


@pytest.mark.parametrize("block_bytes", [1, 12])
def test_generated_patterns(make_snapshot, files, block_bytes):
    snapshot, chance = make_snapshot(files, block_bytes), random.Random(block_bytes)
    for _ in range(1000):
        assert_same_as_plain_scan(files, snapshot, random_pattern(chance), chance.random() < 0.3)


@settings(max_examples=60)
@given(
    st.dictionaries(
        st.sampled_from(["a.py", "a/b.py", "b.py", "a.md"]),
        st.lists(st.sampled_from([*WORDS, *ODD_WORDS, *"\n" * 9])).map("".join),
    ),
    st.integers(1, 40),
    st.integers(),
)
def test_generated_files(make_snapshot, files, block_bytes, seed):
    snapshot, chance = make_snapshot(files, block_bytes), random.Random(seed)
    for pattern in ["", "^$", "a", *(random_pattern(chance) for _ in range(8))]:
        assert_same_as_plain_scan(files, snapshot, pattern, chance.random() < 0.3)


@pytest.fixture(scope="module")
def snapshot(make_snapshot, files):
    return make_snapshot(files)


@settings(max_examples=300)
@given(st.text() | st.lists(st.sampled_from([*ATOMS, *REPEATS, *OPENINGS, *"\\[]^-)){}:QEpx"])).map("".join))
def test_any_text_is_searched_or_refused(snapshot, files, pattern):
    assume(r"\C" not in pattern)
    assert_same_as_plain_scan(files, snapshot, pattern, False)


@pytest.mark.parametrize(
    "pattern",
    [
        "(" * 990 + "ab" + ")" * 990,
        "(a|b)" * 390,
        "(ab)?" * 390,
        "(" * 600 + "ab" + ")?" * 600,
        "[" * 1999 + "]",
        "a|" * 999 + "b",
    ],
    ids=range(6),
)
def test_extreme_patterns(snapshot, files, pattern):
    assert_same_as_plain_scan(files, snapshot, pattern, False)


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("(?i)kelvins", f"{KELVIN}elvin{LONG_S}"),
        (f"(?i){KELVIN}elvin{LONG_S}", "kelvinS"),
        (r"(?i)[j-l]{4}", KELVIN * 4),
        (r"(?i:k)[^\x00-\x7f]", KELVIN * 2),
        (r"\btea\b", f"{KELVIN}tea{LONG_S}"),
        (r"(?i)\bkeg", f"a{KELVIN}eg"),
        ("(?i)οδός", "ΟΔΌΣ"),
        ("(?i)straße", "STRAẞE"),
        (r"te(?i)a|pot", "POT"),
        (r"tea(?i)*pot", "tePOT"),
        (r"\Qtea\E?pot", "tepot"),
        (r"tea\Q(pot", "tea(pot"),
        (r"colou?r", "color"),
        (r"x{0}tea", "tea"),
        (r"<a{2,3}>", "<aaa>"),
        (r"\d+\.\d{1,3}\.\d{1,3}\.\d+", "10.0.255.17"),
        (r"tea\s*=\s*pot", "tea=  pot"),
        (r"<é{1,4}>", "<éééé>"),
        (r"<a{300}>", f"<{'a' * 300}>"),
        (r"^^tea$$", "tea"),
        (r"^.{3}$", "茶é!"),
        (r"[0-9a-f]{40}", "0a" * 20),
    ],
)
def test_match_is_not_lost(make_snapshot, pattern, line):
    assert grep(make_snapshot({"a.py": f"-\n{line}\n-"}, 1), pattern) == [("a.py", 2, line)]


def test_twins_are_all_that_fold_to_ascii():
    beyond_ascii = "".join(
        chr(code) for code in range(128, sys.maxunicode + 1) if not 0xD800 <= code < 0xE000
    )
    assert set(re2.findall(r"(?i)[\x00-\x7f]", beyond_ascii)) == set(ASCII_TWINS)


@pytest.mark.parametrize(
    "pattern",
    [
        "teapot",
        "(?i)TEAPOT",
        "Kettle",
        r"\w+pot\b",
        "teapot|samovar",
        "(tea|coffee)pot",
        "zq",
        r"\bup\b",
        r"[a-z]{3}\d",
        "@",
        r"\d{4}",
        "^lid",
        r"\p{Han}",
        ".{80}",
    ],
)
def test_signatures_rule_out_other_text(make_snapshot, monkeypatch, pattern):
    monkeypatch.setattr(candidates, "REFINE_FROM_BYTES", 0)
    assert not text_to_read(make_snapshot({"a.py": "the kettle has a lid and 12 cups of tea\n" * 3}), pattern)


def test_signatures_see_across_a_repeat(make_snapshot):
    assert not text_to_read(make_snapshot({"a.py": "versions 2.0 and 3.11\n"}), r"\d+\.\d+\.\d+\.\d+")


@pytest.mark.parametrize("pattern", ["warm (pot|cup)", "^warm", "(?i)WARM POT", "warm.*pot", r"\bup\b"])
def test_only_the_blocks_that_can_match_are_read(make_snapshot, pattern):
    snapshot = make_snapshot({"a.py": "a pot of tea\nwarm pot up\na cup of tea\na pot of jam\n"}, 12)
    assert text_to_read(snapshot, pattern) == b"warm pot up\n"


def test_a_two_letter_word_is_told_from_the_ends_of_others(make_snapshot):
    snapshot = make_snapshot({"a.py": "upon a cup\nfill it up\n"}, 11)
    assert text_to_read(snapshot, r"\bup\b") == b"fill it up\n"


def text_to_read(snapshot, pattern):
    ranges = candidates.Candidates(snapshot, Pattern(pattern), SelectedFiles(snapshot), 0).take(10**6)
    return b"".join(map(snapshot.parts[TEXT].read, ranges.starts, ranges.ends)) if ranges else b""


@pytest.mark.parametrize("pattern", ["", "ab|kas", r"\d"])
def test_threads_keep_the_order(snapshot, files, monkeypatch, pattern):
    for name, value in {
        "SECONDS_ALONE": 0,
        "CHUNKS_ALONE": 0,
        "MIN_STEP_BYTES": 90,
        "MAX_STEP_BYTES": 90,
        "LINES_AHEAD": 2,
    }.items():
        monkeypatch.setattr(scan, name, value)
    expected = plain_scan(files, pattern, False)
    assert grep(snapshot, pattern) == expected
    assert grep(snapshot, pattern, one_per_file=True) == sorted(
        {hit[0]: hit for hit in expected[::-1]}.values(), key=expected.index
    )


@pytest.mark.parametrize("block_bytes", [1, 8])
@pytest.mark.parametrize(
    "globs",
    [
        "*.py",
        "*.{c,md}",
        "*b0.py *c",
        "*aa.py",
        "*.p{y,}",
        "!*.md",
        "!b",
        "!*/",
        "!*",
        "*.py !a/b",
        "{a,c}* !é",
        "!a*",
    ],
)
def test_globs_keep_the_lines_of_their_files(make_snapshot, globs, block_bytes):
    paths = ["a.py", "a/b.py", "a/b/c.py", "a/b/d.md", "a/b0.py", "a/c.c", "b/a.py", "c.py", "é/a.py", "é0/c"]
    snapshot = make_snapshot(dict.fromkeys(paths, "tea\npot\n"), block_bytes)
    selection = SelectedFiles(snapshot, "", globs.split())
    wanted = [
        path
        for path in snapshot.names
        if path in SelectedFiles(make_snapshot({path: ""}), "", globs.split()).paths()
    ]
    spans = Scan(snapshot, Pattern("tea"), selection)
    assert [snapshot.names[snapshot.file_at(start)] for start, _ in spans] == wanted
    assert list(selection.paths()) == sorted(wanted)


def test_order_holds_as_cores_come_and_go(snapshot, files, monkeypatch):
    monkeypatch.setattr(scan, "SECONDS_ALONE", 0)
    monkeypatch.setattr(scan, "CHUNKS_ALONE", 0)
    monkeypatch.setattr(scan, "MIN_STEP_BYTES", 90)
    monkeypatch.setattr(scan, "MAX_STEP_BYTES", 90)
    chance = random.Random(1)
    monkeypatch.setattr(scan.Cores, "free", lambda cores: chance.choice([1, 1, cores.all]))
    assert grep(snapshot, "a") == plain_scan(files, "a", False)
