"""Signs, case, other scripts and other languages."""

import pytest

from sourcebook_indexer.base.progress import silent
from sourcebook_indexer.formats.readers import read_document
from sourcebook_indexer.search.analysis import stemmed_language
from sourcebook_indexer.search.docs_index import DocsIndex, search
from sourcebook_indexer.search.entries import Filters
from sourcebook_indexer.search.marks import Marker
from sourcebook_indexer.search.store import Store
from sourcebook_indexer.search.writer import write_docs
from sourcebook_indexer.store.parts import open_unsealed

FILLER = "Water is poured, and the leaves unfold in the warm pot. " * 8
PAGES = {
    "signs": "# Signs\n\n## `?.`\n\nChains.\n\n## `??`\n\nFalls back.\n\n## Remainder (`%`)\n\nLeft over.\n",
    "pipe": f"# Pouring\n\n{FILLER}Pass it on with `|>` instead.\n",
    "saving": "# Records\n\n## `save!`\n\nRaises.\n\n## `save`\n\nTo save, save.\n",
    "asking": "# Asking\n\n## `empty?`\n\nTells.\n",
    "faq": "# Questions\n\n## How do I empty the urn?\n\nTip it.\n",
    "sigil": f"# Pointers\n\n{FILLER}Use `$ref` there.\n",
    "plain": "# Ref\n\nA ref is a ref.\n",
    "upper": f"# Edition\n\n{FILLER}Pass `-V` to print it.\n",
    "lower": f"# Chatter\n\n{FILLER}Pass `-v` to hear it.\n",
    "soft": f"# Teile\n\n{FILLER}\n\n{FILLER}\n\nDer Sieb\u00adhalter klemmt.\n",
    "turkish": "# Lamba\n\nIşık yanar. İstanbul.\n",
    "nordic": "# Kjøkken\n\nŁyżka, cœur, Straße.\n",
    "arabic": "# إبريق\n\nارفع الغِطَاءَ الآن\n",
    "hebrew": "# תה\n\nקֻמְקוּם חם\n",
    "russian": "# Самовар\n\nСписок настроек и ошибок. Новый чайник ещё горяч.\n",
    "greek": "# Τσάι\n\nΛίστα των αρχείων.\n",
    "compound": "# Pflege\n\nDen Wasserkocherdeckel spülen. Die Decke auch.\n",
    "german": "# Häuser\n\nAlle Einstellungen der Kannen. See the settings.\n",
}


def written(folder, language=""):
    documents = [read_document(f"{id}.md", text) for id, text in PAGES.items()]
    for document, id in zip(documents, PAGES, strict=True):
        document.id = id
    write_docs(folder, documents, model=None, previous=None, progress=silent, language=language)
    return DocsIndex(Store(open_unsealed(folder)))


@pytest.fixture(scope="module")
def docs(tmp_path_factory):
    return written(tmp_path_factory.mktemp("docs"))


@pytest.mark.parametrize(
    ("query", "id", "shown"),
    [
        ("?.", "signs", "Chains."),
        ("??", "signs", "Falls back."),
        ("what does ?? do", "signs", "Falls back."),
        ("%", "signs", "Left over."),
        ("|>", "pipe", "|>"),
        ("save!", "saving", "Raises."),
        ("save", "saving", "To save"),
        ("empty?", "asking", "Tells."),
        ("$ref", "sigil", "$ref"),
        ("ref", "plain", "A ref"),
        ("-V", "upper", "-V"),
        ("-v", "lower", "-v"),
        ("Siebhalter", "soft", "klemmt"),
        ("Sieb\u00adhalter", "soft", "klemmt"),
        ("ışık", "turkish", "Işık"),
        ("IŞIK", "turkish", "Işık"),
        ("istanbul", "turkish", "İstanbul"),
        ("kjokken", "nordic", "cœur"),
        ("lyzka", "nordic", "cœur"),
        ("coeur", "nordic", "cœur"),
        ("STRASSE", "nordic", "cœur"),
        ("الغطاء", "arabic", "الغِطَاءَ"),
        ("ابريق", "arabic", "الغِطَاءَ"),
        ("קמקום", "hebrew", "חם"),
        ("настройка", "russian", "настроек"),
        ("ошибками", "russian", "ошибок"),
        ("новые", "russian", "Новый"),
        ("еще", "russian", "ещё"),
        ("αρχείο", "greek", "αρχείων"),
    ],
)
def test_found_without_a_correction(docs, query, id, shown):
    found = search([docs], query, 1, Filters())
    assert ([hit.entry.id for hit in found.hits], found.remarks) == ([id], [])
    assert shown in found.hits[0].snippet


@pytest.mark.parametrize("query", ["Deckel", "Kocher", "wo ist der Deckel denn nur"])
def test_a_word_that_is_only_inside_longer_ones(docs, query):
    found = search([docs], query, 5, Filters())
    assert "compound" in [hit.entry.id for hit in found.hits]
    assert list(found.query.corrections.values()) == ["wasserkocherdeckel"]


def test_a_declared_language_is_stemmed_beside_english(docs, tmp_path):
    german = written(tmp_path, "de-CH")
    assert docs.search("Haus") == []
    for query in "Haus", "Einstellung", "setting":
        found = search([docs, german], query, 5, Filters())
        assert "german" in [hit.entry.id for hit in found.hits if hit.store is german.store]
        assert not found.remarks
    query = search([german], "Haus", 1, Filters()).query
    assert Marker(query.terms, query.languages).spans("Die Häuser") == [(4, 10)]


@pytest.mark.parametrize(
    ("tag", "code"), [("pt-BR", "pt"), ("nb_NO", "no"), ("en-GB", ""), ("ja", ""), ("", "")]
)
def test_a_language_tag(tag, code):
    assert stemmed_language(tag) == code
