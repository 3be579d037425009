"""The Whoosh index as Whoosh sees it, what is never loaded, and the text that comes back out."""

import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xxhash import xxh3_64_digest

from sourcebook_indexer.base.errors import DamagedBundle
from sourcebook_indexer.base.progress import silent
from sourcebook_indexer.formats.readers import read_document
from sourcebook_indexer.search.analysis import stem
from sourcebook_indexer.search.docs_index import DocsIndex
from sourcebook_indexer.search.index import reader, writer
from sourcebook_indexer.search.index.whoosh_reader import WEIGHT, WhooshReader, unit_type
from sourcebook_indexer.search.index.whoosh_writer import SortedPostings, importing_whoosh, write_whoosh
from sourcebook_indexer.search.store import Store
from sourcebook_indexer.search.writer import write_docs
from sourcebook_indexer.store.parts import BLOCK, Part, open_unsealed

with importing_whoosh():
    import whoosh.index
    from whoosh import qparser

PAGES = {
    f"{n}.md": f"# Pot {n}\n\n{'kettle ' * (n % 7 + 1)}\n\n## Care\n\nRinse cup{n % 3}.\n" for n in range(40)
}
CROWD = {f"term{number}": {number: 1} for number in range(300)}


def written(folder, files):
    documents = [read_document(path, text) for path, text in files.items()]
    for document in documents:
        document.id = document.path
    write_docs(folder, documents, model=None, previous=None, progress=silent)
    return DocsIndex(Store(open_unsealed(folder)))


def weights_by_unit(postings, unit_count):
    units, weights = (
        np.frombuffer(postings.units, unit_type(unit_count)),
        np.frombuffer(postings.weights, WEIGHT),
    )
    assert len(units) == postings.count
    return dict(zip(units.tolist(), weights.tolist(), strict=True))


@pytest.mark.parametrize("word", ["kettle", "cup1"])
def test_whoosh_itself_finds_the_same_postings(tmp_path, word):
    docs = written(tmp_path, PAGES)
    ours = weights_by_unit(docs.postings(stem(word)), docs.unit_count)
    index = whoosh.index.open_dir(tmp_path / "whoosh", "docs")
    with index.searcher() as searcher:
        hits = searcher.search(qparser.QueryParser("text", index.schema).parse(word), limit=None)
        theirs = {hit.docnum: hit.score for hit in hits}
    assert theirs == ours


@settings(max_examples=15)
@given(
    st.dictionaries(
        st.text(min_size=1),
        st.dictionaries(st.integers(0, 200_000), st.integers(1, 2**16 - 1), min_size=1),
        min_size=1,
    )
)
def test_any_postings_are_read_as_whoosh_reads_them(tmp_path_factory, terms):
    folder = tmp_path_factory.mktemp("index")
    # Enough terms that some share a slot.
    terms = {term: dict(sorted(each.items())) for term, each in sorted((CROWD | terms).items())}
    units, weights = np.array([pair for each in terms.values() for pair in each.items()]).T
    starts = np.cumsum([0, *map(len, terms.values())])
    write_whoosh(folder, "docs", [SortedPostings(list(terms), starts, units, weights)], 200_001)
    ours = WhooshReader(open_unsealed(folder), "docs", 200_001)
    with whoosh.index.open_dir(folder / "whoosh", "docs").reader() as theirs:
        for term, expected in terms.items():
            assert weights_by_unit(ours.postings(term), 200_001) == expected
            matcher = theirs.postings("text", term)
            for unit, weight in expected.items():
                assert (matcher.id(), matcher.weight()) == (unit, weight)
                matcher.next()
            assert not matcher.is_active()
            assert f"{term}?" in terms or ours.postings(f"{term}?") is None


@pytest.mark.parametrize(
    ("name", "mark"),
    [("_docs_1.toc", b"whoosh.codec"), ("docs_0.trm", b"fieldmap"), ("docs_0.trm", b"carray")],
)
def test_a_planted_pickle_is_not_run(tmp_path, monkeypatch, name, mark):
    written(tmp_path, {"a.md": "# Zzz\n"})
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "whoosh" / name
    data, payload = file.read_bytes(), b"cos\nmkdir\n(Vran\ntR."
    start = data.rindex(mark) if mark == b"carray" else data.rindex(b"\x80", 0, data.rindex(mark))
    file.write_bytes(data[:start] + payload + data[start + len(payload) :])
    assert DocsIndex(Store(open_unsealed(tmp_path))).search("zzz")
    assert not (tmp_path / "ran").exists()
    with suppress(Exception), whoosh.index.open_dir(tmp_path / "whoosh", "docs").reader() as theirs:
        theirs.postings("text", "zzz")
    assert (tmp_path / "ran").exists()


def test_a_forged_index_is_refused(tmp_path):
    written(tmp_path, PAGES)
    (tmp_path / "whoosh/docs_0.trm").write_bytes(b"HSH3\1 forged")
    with pytest.raises(DamagedBundle):
        DocsIndex(Store(open_unsealed(tmp_path))).search("kettle")


@pytest.mark.parametrize("at", [0, 4, 7])
def test_a_damaged_length_never_passes_for_a_missing_term(tmp_path, at):
    written(tmp_path, {"a.md": " ".join(f"pot{n}x" for n in range(12_000))})
    file, name = tmp_path / "whoosh/docs_0.trm", "whoosh/docs_0.trm"
    data = bytearray(file.read_bytes())
    checksums = b"".join(xxh3_64_digest(data[n : n + BLOCK]) for n in range(0, len(data), BLOCK))
    data[data.index(b"\0\0pot5000x") - 8 + at] ^= 0x80
    with file.open("r+b") as stream:  # Windows would not truncate it, as it is still mapped
        stream.write(data)
    index = WhooshReader({name: Part(file, checksums)}, "docs", 2)
    with pytest.raises(DamagedBundle):
        index.postings("pot5000x")


def test_reading_imports_no_numpy_and_a_search_nothing_of_whoosh(own_bundle):
    code = """
import sys, sourcebook_indexer
bundle = sourcebook_indexer.open_bundle(sys.argv[1])
assert bundle.docs.document("search") and "numpy" not in sys.modules
assert bundle.docs_index.search("ranking") and "whoosh" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code, own_bundle], check=True)


def test_compiling_whoosh_warns_nobody(tmp_path):
    compiled_afresh = f"import sys, numpy, msgspec; sys.pycache_prefix = {str(tmp_path)!r}"
    code = f"{compiled_afresh}; import sourcebook_indexer.search.index.whoosh_writer"
    done = subprocess.run([sys.executable, "-B", "-W", "error", "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("files", [{}, {"empty.md": ""}, {"!.md": "!!!"}])
def test_nothing_to_index(tmp_path, files):
    docs = written(tmp_path, files)
    assert docs.search("kettle") == docs.search('"a kettle"') == list(docs.explainer.guides("kettle")) == []


def test_batches_and_a_tiny_cache_change_no_result(tmp_path, monkeypatch):
    def ranked(docs):
        return [(hit.entry.id, hit.score) for hit in docs.search("kettle rinse cup2", 25)]

    expected = ranked(written(tmp_path / "whole", PAGES))
    monkeypatch.setattr(writer, "BATCH_CHARACTERS", 200)
    monkeypatch.setattr(writer, "SLICE_POSTINGS", 50)
    monkeypatch.setattr(reader, "REMEMBERED_TERMS", 1)
    docs = written(tmp_path / "batched", PAGES)
    assert ranked(docs) == expected
    assert docs.postings.cache_info().currsize == 1


ROWS = [
    *["", "", "  ", "# Tea", "## Pot", "Title", "=====", "----", "```", "~~~sh", "---", "a: b", "<!-- x -->"],
    *[".. _label:", ".. function:: pour(x)", ".. code-block:: py", "Like so::", "   indented", ">>> 1"],
    *["needle here", "    deep needle", "words " * 60, "x" * 900, "<h2>Cup</h2><p>needle</p>", "== Spout"],
]


@settings(max_examples=120)
@given(st.lists(st.sampled_from(ROWS), max_size=25), st.sampled_from(["md", "rst", "adoc", "html", "txt"]))
def test_text_survives_and_a_snippet_is_whole_rows_at_its_line(tmp_path_factory, rows, extension):
    path, text = f"page.{extension}", "\n".join(rows)
    docs, original = written(tmp_path_factory.mktemp("docs"), {path: text}), read_document(path, text)
    stored = docs.store.document(path)
    assert (stored.text, stored.lines) == (original.text, original.lines)
    for hit in docs.search("needle"):
        onward = [row.strip() for n, row in enumerate(stored.text.split("\n")) if stored.line(n) >= hit.line]
        assert "…" in hit.snippet or all(row.strip() in onward for row in hit.snippet.splitlines())


@pytest.mark.parametrize("row", [":" * 300 + " x y", "![a]" * 300 + " x y", "_ " * 300 + "y x"])
def test_repeated_punctuation_sets_off_no_backtracking(tmp_path, row):
    docs = written(tmp_path, {"a.txt": f"Tea\n\n{row}\n"})
    assert [hit.entry.id for hit in docs.search(f'"{"_ " * 30} x"')] == ["a.txt"]


FILLER = "Nothing of note is said in this paragraph, at some length. " * 5


@pytest.mark.parametrize(
    ("path", "text", "line", "snippet"),
    [
        ("a.md", "# Tea\n\nWarm the samovar.\n", 1, "Warm the samovar."),
        ("a.md", "# Samovar\nIt is warm.\n", 1, "It is warm."),
        ("a.md", "# Tea\n\nHot.\n\n## Samovar\n\n### Fuel\n\nUse coal.\n", 5, "Use coal."),
        (
            "a.md",
            f"# Tea\n\n{FILLER}\n\n{FILLER}\n\n{FILLER}\n\nLight the samovar:\n\n```sh\nlight\n\nwait\n```\n",
            7,
            f"{FILLER}\n\nLight the samovar:\n\n```sh\nlight\n\nwait\n```",
        ),
        (
            "a.rst",
            ".. _tea:\n\nTea\n===\n\n.. index:: urn\n\nLight the samovar::\n\n   light()\n",
            3,
            "Light the samovar::\n\n   light()",
        ),
    ],
)
def test_snippets(tmp_path, path, text, line, snippet):
    (hit,) = written(tmp_path, {path: text}).search("samovar")
    assert (hit.line, hit.snippet) == (line, snippet)


@pytest.mark.parametrize("filler", ["x" * 50_000 + " ", "- an item\n" * 5000], ids=["one line", "one list"])
def test_a_snippet_is_cut_around_a_late_match(tmp_path, filler):
    (hit,) = written(tmp_path, {"a.md": f"# Tea\n\n{filler}needle\n"}).search("needle")
    assert "needle" in hit.snippet
    assert len(hit.snippet) < 1000
