"""Whole manuals, from their generators' configuration to the tools, `/llms.txt` and the Help page."""

import re

import pytest
from bs4 import BeautifulSoup
from starlette.testclient import TestClient

from sourcebook_indexer import build, open_bundle
from sourcebook_service import create_app
from tests.support import WINDOWS, needs_symlinks, write_tree

TOKEN = "ghp_" + "Zq8vN3pL0wXr7Kd2Ts9Bm4Hy6Cj1Fa5Ge8Ui"
MKDOCS = {
    "mkdocs.yml": """
site_url: https://tea.example/v1
theme: {name: material}
extra: {product: Kettle, analytics: unused-value}
markdown_extensions:
  - pymdownx.emoji: {emoji_index: !!python/name:material.twemoji }
nav:
  - index.md
  - Using it:
      - Models: use/models.md
      - use/install.md
  - Care:
      - care.md
""",
    ".gitignore": "local.yaml\n",
    "README.md": "# Tea\n\nA samovar.\n",
    "docs/index.md": '--8<-- "README.md"\n',
    "docs/use/install.md": '# Installing {{ product }}\n\n```\n--8<-- "tests/pot.yaml:2"\n```\n'
    '--8<-- "docs/note.md"\n',
    "docs/use/models.md": "## TL;DR\n\nShort.\n",
    "docs/note.md": "Mind the steam.\n",
    "docs/care.md": "# Care\n"
    + "".join(
        f'--8<-- "{name}"\n' for name in ("gone.md", "id_rsa", "tests/local.yaml", "../outside", "out")
    ),
    "docs/de/care.md": "# Pflege\n",
    "docs/de/index.md": "# Start\n",
    "tests/pot.yaml": f"size: 1\ntoken: {TOKEN}\nspout: gooseneck\n",
    "tests/local.yaml": "private: 1\n",
    "id_rsa": "private\n",
}
ORDER = ["index", "use/models", "use/install", "care", "README", "de/index", "de/care"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    top = tmp_path_factory.mktemp("manual")
    root = write_tree(top / "teapot", MKDOCS)
    (top / "outside").write_text("private\n")
    if not WINDOWS:
        (root / "out").symlink_to(top / "outside")
    build(root, top / "bundle")
    return top / "bundle"


@pytest.fixture(scope="module")
def http(folder):
    return TestClient(create_app(folder))


def call(http, tool, **arguments):
    return http.post("/v1/mcp/execute", json={"tool_name": f"docs__{tool}", "arguments": arguments}).json()[
        "content"
    ]


def ids(listing):
    return re.findall(r"(?m)^- (\S+)", listing)


def test_the_listing_llms_txt_and_the_help_page_follow_the_navigation(http):
    listing = call(http, "list_docs")
    assert ids(listing) == ORDER
    assert "## Using it\n- use/models — Models: Short.\n- use/install — Installing Kettle" in listing
    assert re.findall(r"teapot@dev/([\w/]+)\)", http.get("/llms.txt").text) == ORDER
    page = BeautifulSoup(http.get("/help/docs/use/install").text, "html.parser")
    assert [each.text for each in page.select(".sidebar summary")][:3] == ["General", "Using it", "Care"]
    assert [each["href"] for each in page.select(".pager a")] == ["/help/docs/use/models", "/help/docs/care"]
    assert "gooseneck" in page.article.text


def test_a_pages_folder_still_serves_as_its_category(http):
    assert ids(call(http, "list_docs", category="use")) == ORDER[1:3]


def test_included_text_is_searched_and_returned_with_its_own_file_and_lines(http):
    hit = call(http, "search_docs", query="gooseneck")
    assert hit.startswith("1. use/install#installing-kettle (line 1, including tests/pot.yaml:3)")
    assert "https://tea.example/v1/use/install/#installing-kettle" in hit
    page = call(http, "get_doc", id="use/install")
    assert "token: [REDACTED]\nspout: gooseneck\n```\nMind the steam." in page
    assert "Line 4 includes tests/pot.yaml:2-3\nLine 6 includes docs/note.md:1-1" in page


@needs_symlinks
def test_what_may_not_enter_is_reported_and_stays_out(folder):
    bundle = open_bundle(folder)
    assert [note.removeprefix("Not included at docs/care.md:") for note in bundle.manifest.notes] == [
        "2: gone.md is not in the project.",
        "3: id_rsa is left out: key or credentials.",
        "4: tests/local.yaml is left out: ignored by git.",
        "5: ../outside is not in the project.",
        "6: out is left out: link that leads out of the tree.",
    ]
    assert not any("private" in bundle.snapshot.text(path) for path in bundle.snapshot.paths())
    assert b"unused-value" not in bundle.parts["recipe.json"].read().tobytes()


def test_editing_an_included_file_reads_only_its_page_again(tmp_path):
    root, read = write_tree(tmp_path / "teapot", MKDOCS), []
    build(root, tmp_path / "bundle")
    (root / "tests/pot.yaml").write_text("size: 1\nspout: straight\n")
    built = build(root, tmp_path / "bundle", progress=lambda *step: read.append(step))
    assert "straight" in built.bundle.docs.document("use/install").text
    # The partial is no document, so nothing of it was kept.
    assert {total for stage, _, total in read if stage == "Reading documents"} == {2}


def test_docusaurus_gives_a_title_no_anchor(make_bundle):
    files = {
        "docusaurus.config.js": "export default {url: 'https://t.example'}",
        "docs/a.md": "# Urn\n## Lid",
    }
    http = TestClient(create_app(make_bundle(files)))
    assert "https://t.example/docs/a\n" in call(http, "get_doc", id="a#urn")
    assert "https://t.example/docs/a#lid" in call(http, "search_docs", query="lid")
