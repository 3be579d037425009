"""Search by meaning, with the real default model."""

import shutil
import sys

import pytest

from sourcebook_indexer import SourcebookError, build, open_bundle
from sourcebook_indexer.search import semantic
from sourcebook_indexer.search.docs_index import is_long_work, search
from sourcebook_indexer.search.embedding import Model, model_files
from sourcebook_indexer.search.entries import Filters
from sourcebook_indexer.search.writer import DEFAULT_MODEL
from sourcebook_indexer.sources.ecosystem import Package
from tests.support import write_tree

FILES = {
    "docs/limescale.md": "# Limescale\n\nSoak the kettle in vinegar to dissolve calcium deposits.\n",
    "docs/billing.md": "# Billing\n\nInvoices are issued monthly.\n\n## Refunds\n\nWe return your payment.\n",
    "docs/shipping.md": "# Shipping\n\nParcels leave our warehouse within two days.\n",
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    pytest.importorskip("onnxruntime")
    try:
        network, tokenizer = model_files(DEFAULT_MODEL)
    except SourcebookError as error:
        pytest.skip(str(error))
    return write_tree(tmp_path_factory.mktemp("model"), {"model.onnx": network, "tokenizer.json": tokenizer})


@pytest.fixture(scope="module")
def bundle(make_bundle, model, tmp_path_factory):
    copy = shutil.copytree(model, tmp_path_factory.mktemp("copy") / "model")
    folder = make_bundle(FILES, model=str(copy))
    shutil.rmtree(copy)
    return folder


def test_a_page_is_found_without_any_of_its_words(bundle, make_bundle):
    query = "reimbursement of money"
    assert open_bundle(make_bundle(FILES)).docs_index.search(query) == []
    docs = open_bundle(bundle).docs_index
    hit = docs.search(query)[0]
    assert (hit.entry.id, hit.anchor) == ("billing", "refunds")
    assert docs.search("zxqv") == []
    assert is_long_work([docs], query)


def test_a_rebuild_embeds_only_what_changed_and_equals_a_clean_build(tmp_path, model, monkeypatch):
    tree = write_tree(tmp_path / "teapot", FILES)
    build(tree, tmp_path / "rebuilt", model=str(model))
    write_tree(tree, {"docs/shipping.md": "# Shipping\n\nParcels go by sea.\n"})
    build(tree, tmp_path / "clean", model=str(model))
    embedded, embed = [], Model.embed
    monkeypatch.setattr(Model, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    build(tree, tmp_path / "rebuilt", model=str(model))
    assert [text for text in embedded if text != "a trial"] == ["Shipping. Parcels go by sea."]
    clean, rebuilt = (
        open_bundle(tmp_path / name).parts[semantic.VECTORS].read() for name in ("clean", "rebuilt")
    )
    assert clean == rebuilt


def test_without_the_extra_it_answers_by_keyword_and_says_so(bundle, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr(semantic, "_models", {})
    found = search([open_bundle(bundle).docs_index], "vinegar", 5, Filters())
    assert [hit.entry.id for hit in found.hits] == ["limescale"]
    assert found.remarks[0].startswith("Searched by keyword only")
    assert "[semantic]" in found.remarks[0]


@pytest.mark.parametrize(
    ("files", "message"),
    [({}, "needs tokenizer.json"), ({"model.onnx": "junk", "tokenizer.json": "{}"}, "cannot be run")],
)
def test_a_folder_that_is_no_model(make_bundle, tmp_path, files, message):
    pytest.importorskip("onnxruntime")
    with pytest.raises(SourcebookError, match=message):
        make_bundle(FILES, model=str(write_tree(tmp_path, files)))


def test_a_dependency_keeps_its_embeddings_and_tests_when_rebuilt(tmp_path, model, monkeypatch):
    monkeypatch.setenv("SOURCEBOOK_HOME", str(tmp_path / "library"))
    folder = write_tree(tmp_path / "tea", {"README.md": "# Tea\n\nHot.", "tests/tea.test.js": "brew()"})
    package = Package("npm", "tea", "1.0.0", folder)
    build(package, model=str(model), tests=True)
    assert build(package).unchanged
    write_tree(folder, {"tea.js": "brew()"})
    bundle = build(package).bundle
    assert bundle.manifest.semantic and {"tea.js", "tests/tea.test.js"} < set(bundle.snapshot.paths())
