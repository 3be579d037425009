"""What a release wrote opens whole in every later one. The fixtures are never regenerated.

Format 1's bundle was built on Python 3.15, so it also shows that the oldest Python reads the newest one's.
"""

import json
import shutil
from pathlib import Path

import pytest

from sourcebook_indexer import build, open_bundle
from sourcebook_indexer.grep.signatures import BLOCK_SIGNATURES, BLOCKS, SIGNATURES
from sourcebook_indexer.snapshot.files import TEXT
from sourcebook_indexer.store.manifest import FORMAT
from tests.support import serving, sourcebook

FIXTURES = Path(__file__).parent / "fixtures"
FORMATS = range(1, FORMAT + 1)

ANSWERS = [
    ("docs__list_docs", {"tag": "care"}, "- descaling — Descaling the kettle: Limescale dulls the tea."),
    ("docs__search_docs", {"query": "why descale kettles"}, "1. descaling#"),
    ("docs__search_docs", {"query": "maxSteepTime"}, "1. brewing#timing (line 6)"),
    ("docs__search_docs", {"query": "limescael"}, 'searched for "limescale"'),
    ("docs__search_docs", {"query": "代理"}, "1. brewing#"),
    ("docs__get_doc", {"id": "reference/config/cups"}, "# How many to pour.\ncups: 2"),
    ("docs__get_doc", {"id": "reference/api/teapot"}, "Warm the pot first."),
    ("docs__get_config_schema", {"path": "cups"}, "How many to pour"),
    ("code__grep", {"pattern": r"(?i)func pour\("}, "pot.go:3: func Pour() {}"),
    ("code__read", {"path": "pot.go"}, "https://github.com/example/teapot/blob/v1.10/pot.go#L1-L3"),
    ("code__read", {"path": "live.yaml"}, "data or configuration"),
    ("code__find", {"pattern": "*.py"}, "teapot/__init__.py"),
    ("code__symbols", {"name": "teapot.warm"}, "teapot/__init__.py:1: def warm(pot)"),
    ("config__get_config", {"query": ".rateLimit"}, "6000"),
    ("code__search", {"query": "warm the pot"}, "1. teapot/__init__.py:1"),
]
OWN_ANSWERS = {
    1: [
        ("docs__list_projects", {}, "teapot@1.10 — 5 documents, 2 source files"),
        ("docs__get_doc", {"id": "descaling#vinegar"}, "https://teapot.example/descaling#vinegar"),
    ],
    2: [
        ("docs__list_projects", {}, "teapot@1.10 — 8 documents, 4 source files"),
        ("docs__list_docs", {}, "## Use\n- serving — Serving: See vinegar.\n\n## Care\n- descaling"),
        ("docs__get_doc", {"id": "serving#milk-sugar"}, "https://teapot.example/serving/#milk-sugar"),
        ("docs__get_doc", {"id": "serving"}, "Line 8 includes examples/serve.py:1-3"),
        ("docs__search_docs", {"query": "porcelain"}, "1. serving#milk-sugar"),
        ("docs__get_doc", {"id": "reference/api/cosy#wrapCosy"}, "Keeps the heat in"),
        ("code__references", {"name": "teapot.warm"}, 'examples/serve.py:3: teapot.warm("porcelain")'),
    ],
}


@pytest.mark.parametrize("number", FORMATS)
def test_a_released_bundle_and_configuration_are_served_whole(number):
    folder = FIXTURES / f"format-{number}"
    arguments = "--index", folder / "bundle", "--config", folder / "settings.yaml"
    with serving(*arguments, env={"TEAPOT_KEY": "oolong"}) as server:
        assert server.http.get("/llms.txt").status_code == 401
        server.http.headers["x-api-key"] = "oolong"
        for tool, given, expected in ANSWERS + OWN_ANSWERS[number]:
            assert expected in server.call(tool, **given)
        assert "Rinse twice." in server.http.get("/help/docs/descaling").text


@pytest.mark.parametrize("number", FORMATS)
def test_a_released_project_file_still_builds_over_its_old_bundle(number, tmp_path):
    folder = shutil.copytree(FIXTURES / f"format-{number}", tmp_path / "copy")
    bundle = build(folder / "project", folder / "bundle").bundle
    assert (bundle.label, bundle.manifest.counts.documents) == ("teapot@1.10", {1: 6, 2: 8}[number])


def test_todays_format_still_has_the_same_parts_and_prefilter(tmp_path):
    """A prefilter that is read by other rules than it was written by gives no error. It loses matches."""
    folder = shutil.copytree(FIXTURES / f"format-{FORMAT}", tmp_path / "copy")
    frozen, fresh = (
        open_bundle(folder / "bundle").parts,
        build(folder / "project", tmp_path / "new").bundle.parts,
    )
    assert set(fresh) == {name for name in frozen if not name.startswith("semantic/")}
    for name in TEXT, SIGNATURES, BLOCK_SIGNATURES, BLOCKS:
        assert fresh[name].read() == frozen[name].read(), name


def test_released_bundles_compare():
    old, new = (FIXTURES / f"format-{number}" / "bundle" for number in (1, 2))
    changes = json.loads(sourcebook("changes", old, new, "--json").stdout)["changes"]
    assert [(each["kind"], each["name"]) for each in changes] == [("added", "teapot/cosy")]


def test_format_2_ranks_by_meaning():
    """Its model knows that chalk is limescale."""
    pytest.importorskip("onnxruntime")
    assert "descaling" in sourcebook("search", "--index", FIXTURES / "format-2" / "bundle", "chalk").stdout
