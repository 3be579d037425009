"""What a release wrote opens whole in every later one. The fixtures are never regenerated.

Format 1's bundle was built on Python 3.15, so it also shows that the oldest Python reads the newest one's.
"""

import shutil
from pathlib import Path

import pytest

from sourcebook_indexer import build
from sourcebook_indexer.store.manifest import FORMAT
from tests.support import serving

FIXTURES = Path(__file__).parent / "fixtures"
FORMATS = range(1, FORMAT)

ANSWERS = [
    ("docs__list_projects", {}, "teapot@1.10 — 5 documents, 2 source files"),
    ("docs__list_docs", {"tag": "care"}, "- descaling — Descaling the kettle: Limescale dulls the tea."),
    ("docs__search_docs", {"query": "why descale kettles"}, "1. descaling#"),
    ("docs__search_docs", {"query": "maxSteepTime"}, "1. brewing#timing (line 6)"),
    ("docs__search_docs", {"query": "limescael"}, 'searched for "limescale"'),
    ("docs__search_docs", {"query": "代理"}, "1. brewing#"),
    ("docs__get_doc", {"id": "descaling#vinegar"}, "https://teapot.example/descaling#vinegar"),
    ("docs__get_doc", {"id": "reference/config/cups"}, "# How many to pour.\ncups: 2"),
    ("docs__get_doc", {"id": "reference/api/teapot"}, "Warm the pot first."),
    ("docs__get_config_schema", {"path": "cups"}, "How many to pour"),
    ("code__grep", {"pattern": r"(?i)func pour\("}, "pot.go:3: func Pour() {}"),
    ("code__read", {"path": "pot.go"}, "https://github.com/example/teapot/blob/v1.10/pot.go#L1-L3"),
    ("code__read", {"path": "live.yaml"}, "data or configuration"),
    ("code__find", {"pattern": "*.py"}, "teapot/__init__.py"),
    ("code__symbols", {"name": "teapot.warm"}, "teapot/__init__.py:1: def warm(pot)"),
    ("config__get_config", {"query": ".rateLimit"}, "6000"),
]


@pytest.mark.parametrize("number", FORMATS)
def test_a_released_bundle_and_configuration_are_served_whole(number):
    folder = FIXTURES / f"format-{number}"
    arguments = "--index", folder / "bundle", "--config", folder / "settings.yaml"
    with serving(*arguments, env={"TEAPOT_KEY": "oolong"}) as server:
        assert server.http.get("/llms.txt").status_code == 401
        server.http.headers["x-api-key"] = "oolong"
        for tool, given, expected in ANSWERS:
            assert expected in server.call(tool, **given)
        assert "Rinse twice." in server.http.get("/help/docs/descaling").text


@pytest.mark.parametrize("number", FORMATS)
def test_a_released_project_file_still_builds_over_its_old_bundle(number, tmp_path):
    folder = shutil.copytree(FIXTURES / f"format-{number}", tmp_path / "copy")
    bundle = build(folder / "project", folder / "bundle").bundle
    assert (bundle.label, bundle.manifest.counts.documents) == ("teapot@1.10", 6)
