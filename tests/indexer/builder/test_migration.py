"""An old bundle answers as it did, through a copy. A new one holds all that the next migration needs.

The frozen bundle is of a MkDocs site that kept `kettle/element.py` out of its reference. Its model is a
table of nine words in three meanings.
"""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from sourcebook_indexer import build, open_bundle
from sourcebook_indexer.base.progress import silent
from sourcebook_indexer.builder.contents import index_snapshot
from sourcebook_indexer.builder.recipe import RECIPE
from sourcebook_indexer.bundle import OMISSIONS, Bundle
from sourcebook_indexer.grep.signatures import BLOCK_SIGNATURES, BLOCKS, SIGNATURES
from sourcebook_indexer.snapshot.files import FILES, PATH_STARTS, PATHS, TEXT
from sourcebook_indexer.store.parts import open_unsealed
from tests.support import REPOSITORY, sourcebook, write_tree

CACHE_VARIABLES = "XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"
FROZEN = REPOSITORY / "tests/fixtures/format-1/semantic-site/bundle"
ANCHORS = {
    "_warning": ["warning"],
    "care/scale": ["scale", "why-when"],
    "index": ["kettle", "fill-boil", "fill-boil_1", "reference", "kettle.boil"],
    "reference/api/kettle": ["module-kettle", "kettle.Lid", "kettle.Lid.lift"],
}


@pytest.fixture
def old(tmp_path, monkeypatch):
    for name in CACHE_VARIABLES:
        monkeypatch.setenv(name, str(tmp_path / "cache"))
    return shutil.copytree(FROZEN, tmp_path / "old")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def documents(bundle):
    return [bundle.docs.document(entry.id) for entry in bundle.docs.entries]


def anchors(bundle):
    return {document.id: [section.anchor for section in document.sections] for document in documents(bundle)}


def indexed_again(bundle, folder):
    """From nothing but its snapshot, its omissions and its recipe."""
    kept = TEXT, PATHS, PATH_STARTS, FILES, SIGNATURES, BLOCK_SIGNATURES, BLOCKS, OMISSIONS, RECIPE
    write_tree(folder, {name: bundle.parts[name].read().tobytes() for name in kept})
    index_snapshot(folder, None, None, silent)
    return Bundle(folder, bundle.manifest, open_unsealed(folder))


def test_ids_and_anchors_stay_and_excluded_modules_stay_out(old, tmp_path):
    bundle = open_bundle(old)
    assert anchors(bundle) == ANCHORS
    assert anchors(indexed_again(bundle, tmp_path / "again")) == ANCHORS


def test_it_is_migrated_once_with_progress_and_never_written_to(old):
    before = contents(old)
    first, second = (sourcebook("get", "--index", old, "index#fill-boil_1") for _ in range(2))
    assert "Link: https://kettle.example/#fill-boil_1" in first.stdout
    assert "Migrating kettle@2.0" in first.stderr
    assert (second.stdout, second.stderr) == (first.stdout, "")
    assert contents(old) == before


def test_embeddings_still_answer(old):
    pytest.importorskip("onnxruntime")
    assert (
        "https://kettle.example/care/scale/#why-when" in sourcebook("search", "--index", old, "chalk").stdout
    )


def test_it_opens_where_no_cache_can_be_written(old):
    found = sourcebook("symbols", "--index", old, "glow", env=dict.fromkeys(CACHE_VARIABLES, __file__))
    assert "kettle/element.py:1: def glow()" in found.stdout


def test_two_readers_share_one_migration(old):
    with ThreadPoolExecutor() as pool:
        copies = {bundle.manifest.generation for bundle in pool.map(open_bundle, [old, old])}
    assert len(copies) == 1


def test_a_damaged_bundle_is_not_migrated(old):
    (text,) = old.glob("*/code/text")
    text.write_bytes(text.read_bytes().replace(b"Pour", b"Sour"))
    assert "the bundle is damaged" in sourcebook("docs", "--index", old, status=2).stderr


def test_rebuilding_removes_the_copy(old, tmp_path):
    open_bundle(old)
    assert contents(tmp_path / "cache")
    build(write_tree(tmp_path / "kettle", {"README.md": "# Kettle\n"}), old)
    assert not contents(tmp_path / "cache")


def test_indexing_a_snapshot_again_gives_equal_documents(make_bundle, own_bundle, tmp_path):
    site = {
        "mkdocs.yml": "extra:\n  product: Kettle\nnav:\n  - Care: care.md\n  - index.md\n",
        "sourcebook.yaml": "docs:\n  exclude: [kettle/element.py]\n",
        "docs/index.md": '# {{ product }}\n\n## Fill & boil\n\n::: kettle.boil\n\n--8<-- "tests/use.py"\n',
        "docs/care.md": "## Why & when\n\nSee [filling](index.md#fill-boil).\n",
        "tests/use.py": "boil(1)\n",
        "kettle/__init__.py": 'def boil(litres):\n    """Heats."""\ndef pour():\n    """Tilts."""\n',
        "kettle/element.py": 'def glow():\n    """Turns red."""\n',
        "lid.go": "package kettle\n\n// Lift opens it.\nfunc Lift() {}\n",
    }
    for number, folder in enumerate([make_bundle(site), own_bundle]):
        bundle = open_bundle(folder)
        assert documents(indexed_again(bundle, tmp_path / str(number))) == documents(bundle)
