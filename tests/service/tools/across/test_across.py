"""Calls without `project` when several are loaded."""

import re

import pytest

from tests.support import serving, sourcebook

POT = '''def steep(leaves):
    """Lets the leaves soak in hot water."""
    raise ValueError("the pot is cracked")
'''
PRESS = '''def steep(grounds):
    """Lets the grounds soak in hot water, and soak they must."""


def plunge():
    raise ValueError("the filter is stuck")
'''
SIPS = "".join(f"sip_{number} = '{'z' * 150}'\n" for number in range(150))


@pytest.fixture(scope="module")
def indexes(make_bundle):
    shared = {"README.md": "# Brewing\n\nLet it soak in hot water.\n", "sips.py": SIPS}
    tea = make_bundle(shared | {"pot.py": POT, "docs/lids.md": "# Lids\n"}, name="tea", version="release/2")
    coffee = make_bundle(shared | {"press.py": PRESS}, name="@hot/coffee", version="1")
    return ["--index", tea, "--index", coffee]


@pytest.fixture(scope="module")
def server(indexes):
    with serving(*indexes) as server:
        yield server


def test_a_pasted_message_finds_its_project(server, indexes):
    line = '@hot/coffee@1/press.py:6:     raise ValueError("the filter is stuck")'
    assert server.call("code__grep", pattern="filter is stuck") == line
    assert sourcebook("grep", "filter is stuck", *indexes).stdout == f"{line}\n"
    assert (
        "tea@release/2" in (reply := server.call("code__grep", pattern="milk")) and "@hot/coffee@1" in reply
    )
    assert server.call("code__grep", pattern="(").startswith('Error: "(" is not a valid')


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("code__grep", {"pattern": "def steep"}),
        ("code__symbols", {"name": "steep"}),
        ("code__search", {"query": "soak in hot water"}),
    ],
)
def test_every_path_opens_as_written(server, tool, arguments):
    paths = re.findall(r"(\S+\.py):1\b", server.call(tool, **arguments))
    assert sorted(paths) == ["@hot/coffee@1/press.py", "tea@release/2/pot.py"]
    for path in paths:
        assert "L1: def steep" in server.call("code__read", path=path)
        assert "\nL2: " in (reply := server.call("code__read", path=f"{path}:2-3")) and "L1:" not in reply
        assert "steep" in server.call("code__symbols", path=path)


def test_every_id_opens_as_written(server):
    for query in "hot water", "lids", "steep":
        places = re.findall(r"(?m)^\d+\. (.+?) \(line", server.call("docs__search_docs", query=query))
        assert places
        for place in places:
            for id in place, place.rpartition(" ")[2]:
                assert not server.call("docs__get_doc", id=id).startswith("Error"), id
    assert "one of: @hot/coffee@1, tea@release/2." in server.call("docs__get_doc", id="README")
    assert server.call("code__read", path="pot.py").startswith("[tea@release/2]")


def test_a_qualifier_or_a_word_names_a_project(server):
    assert server.call("code__symbols", name="tea.steep").startswith("[tea@release/2]\npot.py:1:")
    for tool in "code__search", "docs__search_docs":
        for word, label in ("tea", "tea@release/2"), ("@hot/coffee", "@hot/coffee@1"):
            hits = re.findall(r"(?m)^\d+\. \[?(\S+)", server.call(tool, query=f"{word} soak in hot water"))
            assert hits[0].startswith(label) and not hits[-1].startswith(label)


def test_a_misspelt_name_gets_the_nearest_project_s_suggestion(server):
    for project in "", "@hot/coffee":
        assert "Did you mean one of: plunge?" in server.call("code__symbols", name="plunje", project=project)


def test_a_project_without_source_does_not_speak_for_the_others(indexes, make_bundle):
    manual = make_bundle({"README.md": "# Manual\n"}, name="manual", version="1")
    done = sourcebook("references", "zzqx", "--index", manual, *indexes, status=1)
    assert "no use of" in done.stderr and "no source code" not in done.stderr


def test_projects_share_a_reply_that_cannot_hold_all(server):
    for limit in 10, 1000:
        reply = server.call("code__grep", pattern="sip_", limit=limit)
        counts = [reply.count(f"{label}/sips.py:") for label in ("@hot/coffee@1", "tea@release/2")]
        assert counts[0] == counts[1] and 5 <= counts[0] <= limit // 2
        assert len(reply.encode()) <= 16_000
        assert reply.endswith("[More in @hot/coffee@1, tea@release/2. Set project to see all of one.]")
    reply = server.call("code__grep", pattern="leaves", limit=1)
    assert reply.endswith("Use project=tea@release/2 offset=2 to continue.]")
