"""Which document comes first, for queries as people type them."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sourcebook_indexer import open_bundle
from sourcebook_indexer.search.analysis import analyse
from sourcebook_indexer.search.docs_index import search
from sourcebook_indexer.search.entries import Filters
from sourcebook_indexer.search.marks import Marker
from sourcebook_indexer.search.store import IS_HISTORY

FILLER = "Water is poured, and the leaves unfold in the warm pot. " * 12
RELEASES = "".join(f"## 1.{minor}.0\n\nThe whistle pitch is louder.\n\n" for minor in range(9, 0, -1))

FILES = {
    "docs/snake.md": f"# Limits\n\n{FILLER}Set `max_steep_time` to bound it.\n",
    "docs/camel.md": f"# Bindings\n\n{FILLER}Set `maxSteepTime` to bound it.\n",
    "docs/decoy.md": "# Max steep time, dry run, tea 0042\n\nDry run. Steep time. Tea 0042. 3.14 or 2.\n",
    "docs/codes.md": f"# Codes\n\n{FILLER}TEA-0042 means cold water.\n",
    "docs/other-codes.md": "# More codes\n\nTEA-0043 means hot water. So does 3.14.20.\n",
    "docs/flags.md": f"# Flags\n\n{FILLER}Pass `--dry-run` to pour nothing, and `-k` to keep the leaves.\n",
    "docs/needs.md": f"# Needs\n\n{FILLER}It wants 3.14.2 or later.\n",
    "docs/lid.md": "# The lid\n\nThe lid is exactly on top.\n",
    "docs/descaling.md": "# Descaling the kettle\n\nUse vinegar.\n",
    "docs/kettle.md": "# Kettles\n\nA kettle boils. Why should it not? I have a kettle.\n",
    "docs/proxy.md": "# 网络\n\n如何配置代理服务器\n",
    "docs/agent.md": "# 其他\n\n时代的理由\n",
    "docs/first.md": "# Warming\n\nIn stage 1, wait 2 minutes.\n",
    "docs/second.md": "# Rinsing\n\nIn stage 2, wait 1 minutes.\n",
    "docs/cpp.md": "# Native\n\nCall it from C++.\n",
    "docs/csharp.md": "# Managed\n\nCall it from C#.\n",
    "docs/cafe.md": "# Serving\n\nThe café serves crème brûlée.\n",
    "docs/russian.md": "# Самовар\n\nНастройка самовара.\n",
    "docs/apart.md": "# Shelf\n\nThe green cup holds a black jasmine.\n",
    "docs/together.md": "# Stock\n\nThe black cup holds a green\njasmine.\n",
    "docs/cosy.md": "# Woollen cosy\n\nKnit one.\n",
    "docs/trivet.md": f"# Stand\n\nA trivet of iron. {FILLER}\n\n{FILLER}Buy an **iron** trivet.\n",
    "docs/adjacent.md": "# Tray\n\nThe silver spoon lies by a wooden fork.\n",
    "docs/a-scattered.md": "# Rack\n\nThe silver fork lies by a wooden spoon.\n",
    "docs/options.rst": "Options\n=======\n\n.. option:: --froth\n\n   Makes foam.\n",
    "docs/story.md": "# Story\n\nWe tried `--froth`. With `--froth` it rose, so `--froth` stayed.\n",
    "docs/whistle.md": f"# Noise\n\n{FILLER}The whistle has a pitch.\n",
    "CHANGELOG.md": f"# Changelog\n\n{RELEASES}",
    "docs/past.md": f"# Past\n\n{RELEASES}".replace("whistle pitch", "bell"),
    "docs/lesson.md": "# Lesson\n\n" + "".join(f"## Step 1.{n}\n\nGo on.\n\n" for n in range(9)),
    "docs/genindex.md": "# Index\n\nvinegar, vinegar (white), vinegar (malt)\n",
    "docs/history.md": "# Samovar log\n\nIt lists each past brew.\n",
    "docs/caddy.md": "# Caddies\n\nDelete a caddy when it is stale.\n",
    "docs/buying.md": "# Caddies\n\nPolish a caddy when it is dull.\n",
    "docs/infuser.md": "# Infuser\n\nRinse the infuser mesh.\n",
    "docs/fr/infuser.md": "# Infuser\n\nRincez l'infuser mesh soigneusement.\n",
    "docs/infuser.zh-CN.md": "# Infuser\n\n冲洗 infuser mesh\n",
    "versioned_docs/version-1.0/infuser.md": "# Infuser\n\nRinse the infuser mesh.\n",
    "docs/v1/lid.md": "# Covers\n\nEarly pots had a cloth for a lid, tied with string.\n",
    "docs/strainer.md": f"# Strainer\n\n{FILLER}It is coarser than an infuser.\n",
    "docs/maps.md": "# Debugging\n\nTurn the sourcemap on. A hard link works too.\n",
    "docs/blending.md": f"# Blends\n\n{FILLER}To blend leaves, weigh them first.\n",
    "teapot/__init__.py": "",
    "teapot/mixer.py": 'def stir_well(cup):\n    """Stirs, and may blend leaves."""\n',
}


@pytest.fixture(scope="module")
def docs(make_bundle):
    return open_bundle(make_bundle(FILES)).docs_index


def ids(docs, query, path="", **options):
    return [hit.entry.id for hit in search([docs], query, 10, Filters(path=path), **options).hits]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("max_steep_time", "snake"),
        ("maxSteepTime", "camel"),
        ("TEA-0042", "codes"),
        ("--dry-run", "flags"),
        ("-k", "flags"),
        ("3.14.2", "needs"),
        ("where's the lid, exactly?", "lid"),
        ("lid:top", "lid"),
        ('"lid', "lid"),
        ("-lid", "lid"),
        ("lid AND NOT (", "lid"),
        ("why should I bother descaling a kettle", "descaling"),
        ("代理", "proxy"),
        ("配置代理", "proxy"),
        ("stage 2", "second"),
        ("stage 1", "first"),
        ("C++", "cpp"),
        ("c++", "cpp"),
        ("C#", "csharp"),
        ("creme brulee", "cafe"),
        ("CAFE\u0301", "cafe"),
        ("настройка", "russian"),
        ("silver spoon", "adjacent"),
        ("--froth", "options"),
        ("whistle pitch", "whistle"),
        ("when was the whistle pitch changed", "CHANGELOG"),
        ("remove a caddy", "caddy"),
        ("vinegar", "descaling"),
        ("source map", "maps"),
        ("blend leaves", "blending"),
        ("stir_well", "reference/api/teapot.mixer"),
        ("why not", "kettle"),
    ],
)
def test_the_first_hit(docs, query, first):
    assert ids(docs, query)[0] == first


def test_the_pieces_of_an_identifier_find_it(docs):
    assert {"snake", "camel"} <= set(ids(docs, "steep time"))


def test_only_a_list_of_releases_is_history(docs):
    traits = zip(docs.store.entries, docs.store.traits, strict=True)
    assert [entry.id for entry, each in traits if each & IS_HISTORY] == ["CHANGELOG", "past"]


def test_editions_of_a_page_collapse_but_stay_reachable(docs):
    assert ids(docs, "infuser mesh") == ["infuser", "strainer"]
    assert {"lid", "v1/lid"} <= set(ids(docs, "lid"))
    assert ids(docs, "rincez soigneusement") == ["fr/infuser"]
    assert ids(docs, "infuser", path="versioned_docs") == ["versioned_docs/version-1.0/infuser"]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ('"green jasmine"', ["together"]),
        ("“green jasmine”", ["together"]),
        ('cup "black jasmine"', ["apart"]),
        ('"creme brulee"', ["cafe"]),
        ('"delete"', ["caddy"]),
    ],
)
def test_a_phrase_is_required(docs, query, found):
    assert ids(docs, query) == found


def test_a_heading_read_backwards_is_no_phrase(docs):
    assert not search([docs], '"woollen cosy"', 5, Filters()).remarks
    assert "word for word" in search([docs], '"cosy woollen"', 5, Filters()).remarks[0]


def test_a_snippet_shows_the_phrase_and_not_just_its_words(docs):
    (hit,) = docs.search('"iron trivet"')
    assert hit.snippet.endswith("Buy an **iron** trivet.")
    assert hit.line == 5


def test_a_phrase_that_is_nowhere_falls_back_and_says_so(docs):
    found = search([docs], '"jasmine green"', 5, Filters())
    assert {hit.entry.id for hit in found.hits} == {"apart", "together"}
    assert "word for word" in found.remarks[0]


@pytest.mark.parametrize(
    ("query", "corrections"),
    [
        ("ketle", {"ketle": "kettle"}),
        ("ektle", {}),
        ("ekttle", {"ekttle": "kettle"}),
        ("max_stepe_time", {"max_stepe_time": "max_steep_time"}),
        ("maxSteepTmie", {"maxSteepTmie": "maxSteepTime"}),
        ("--frtoh", {"--frtoh": "--froth"}),
        ("hardlink", {"hardlink": "hard link"}),
        ("how do I use vinegr here", {"vinegr": "vinegar"}),
        ("the lid is a fore thought", {}),
        ("TEA-0044", {}),
        ('"ketle"', {}),
    ],
)
def test_typos(docs, query, corrections):
    assert search([docs], query, 5, Filters()).query.corrections == corrections


def test_the_last_word_may_be_a_prefix(docs):
    assert ids(docs, "des") == []
    assert ids(docs, "des", prefix=True) == ["descaling"]
    assert ids(docs, "des ", prefix=True) == []


def test_a_definition_explains_a_name_before_a_mention(docs):
    assert [hit.entry.id for hit in docs.explainer.guides("--froth")] == ["options", "story"]
    assert list(docs.explainer.guides("steep_time_max")) == []


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("boiling kettles", "A Kettle boils.", ["Kettle", "boils"]),
        ("steep", "Set maxSteepTime.", ["Steep"]),
        ("max_steep_time", "`max_steep_time`", ["max_steep_time"]),
        ("max_steep_time", "self.max_steep_time = max_time", ["max_steep_time", "max", "time"]),
        ("maxSteepTime", "pot.maxSteepTime()", ["maxSteepTime"]),
        ("lid", "A solid lid — LID, Lids", ["lid", "LID", "Lids"]),
        ("kettle", "🍮 ket\xadtle", ["ket\xadtle"]),
        ("kettle", "🍮 “kettle”", ["kettle"]),
        ("creme", "🍮 crème", ["crème"]),
        ("配置代理", "如何配置代理服务器", ["配置代理"]),
    ],
)
def test_highlights(docs, query, text, marked):
    terms = search([docs], query, 1, Filters()).query.terms
    assert [text[start:end] for start, end in Marker(terms).spans(text)] == marked


def test_skipping_words_loses_no_mark(own_bundle):
    """An accented letter has every word of the text analysed."""
    store = open_bundle(own_bundle).docs
    text = " ".join(store.document(entry.id).text for entry in store.entries) + IRREGULAR
    for word in set(re.findall("[A-Za-z0-9]+", text)):
        pieces, wholes = analyse(word)
        for term in pieces + wholes:
            marker = Marker([term])
            assert marker.spans(word) == marker.spans(f"{word} ж") != [], (word, term)


IRREGULAR = " dying lying tying skies try using possibility stability HTTPServer getURLs UTF8String"
FRAGMENTS = [
    *"\"“”'’-_.:+#*\\( \n\0ßİﬁ½²ﾞ\u0301",
    "kettle",
    "lid",
    "green",
    "代理",
    "n't",
    "--",
    "3.14",
    "ketle",
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=8).map("".join), st.booleans())
def test_any_text_is_a_query_and_a_short_list_starts_a_long_one(docs, query, prefix):
    hits = search([docs], query, 10, Filters(), prefix=prefix).hits
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert search([docs], query, 2, Filters(), prefix=prefix).hits == hits[:2]
    assert Marker(()).spans(query) == []
