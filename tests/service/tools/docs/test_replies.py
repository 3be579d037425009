"""What a search reply spends its bytes on, and that each place it names leads to what it showed."""

import re

import pytest

from tests.support import serving

FILLER = "Nothing of note is said in this paragraph, at some length.\n\n" * 600
FILES = {
    "docs/server.md": "# Server\n\n## server.ws\n\nChange the port of the dev socket.\n\n"
    "## server.port\n\nThe port of the dev server.\n\n## server.open\n\nOpens a browser.\n",
    "docs/workers.md": "# Workers\n\nA worker runs beside the page.\n",
    "docs/colours.md": "# Colours\n\nSet the background colour of a thread of comments.\n",
    "docs/long.md": f"---\ntitle: Long\n---\n{FILLER}Sencha.\n\n## Options\n\n{FILLER}Rooibos.\n\n{FILLER}",
    "docs/packed.html": "<h1>Packed</h1>"
    + "<p>Nothing of note is said here.</p>" * 900
    + "<p>Genmaicha.</p>",
    "docs/wide.txt": "Wide\n\n" + "né " * 9000 + "lapsang " + "né " * 9000,
    "pot/gas.py": 'def gently():\n    """Simmers."""\ndef flame():\n    """Fit to simmer on."""\n',
    "pot/coal.py": 'def gently():\n    """Simmers."""\ndef slowly():\n    """Simmers all day."""\n',
    "pot/__init__.py": 'def pour(cups: int = 2) -> None:\n    """Fills cups from the spout. '
    + "It never drips. " * 30
    + '"""\n',
}


@pytest.fixture(scope="module")
def server(make_bundle):
    with serving("--index", make_bundle(FILES)) as server:
        yield server


def search(server, query, **arguments):
    return server.call("docs__search_docs", query=query, **arguments)


def test_a_hit_names_its_other_strong_sections(server):
    reply = search(server, "how do I change the dev server port", max_results=1)
    assert reply.startswith("1. server#serverws ")
    assert re.findall(r"\+ .*", reply) == ["+ #serverport — server.port"]
    assert "The port of the dev server." in server.call("docs__get_doc", id="server#serverport")


def test_a_hit_in_the_reference_is_a_signature_and_the_opening_of_its_comment(server):
    _, signature, opening = search(server, "spout").splitlines()
    assert signature == "   def pour(cups: int = 2) -> None"
    assert re.fullmatch(r"   Fills cups from the spout\.( It never drips\.){1,9}", opening)


@pytest.mark.parametrize("word", ["Sencha", "Rooibos", "Genmaicha", "lapsang"])
def test_opening_a_hit_shows_the_passage_that_matched(server, word):
    place = search(server, word.lower()).split()[1]
    assert word in server.call("docs__get_doc", id=place)
    assert word not in server.call("docs__get_doc", id=place.partition("~")[0])


def test_a_guess_finds_the_documents_own_word_and_a_wrong_one_changes_little(server):
    assert "workers" not in search(server, "background thread")
    assert "workers#" in search(server, "background thread", also="worker")
    assert search(server, "runs in a background thread", also="worker").startswith("1. workers#")
    assert search(server, "background thread", also="sencha rooibos").startswith("1. colours#")
    assert "workers" not in search(server, "background thread", also="wroker")


def test_further_definitions_come_from_every_page_and_each_name_once(server):
    reply = search(server, "simmer", max_results=1)
    names = re.findall(r"^(?:1\.|   \+) \S*#pot\.(\S+)", reply, re.M)
    assert sorted(name.rpartition(".")[2] for name in names) == ["flame", "gently", "slowly"]
    assert "Elsewhere in the reference:" in reply
    for place in re.findall(r"\+ (reference/\S+)", reply):
        assert "immer" in server.call("docs__get_doc", id=place)
