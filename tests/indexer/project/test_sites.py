"""Each generator's order, groups and addresses."""

import pytest

from sourcebook_indexer.base.progress import silent
from sourcebook_indexer.builder.documents import gather_documents
from sourcebook_indexer.builder.recipe import recipe_of
from sourcebook_indexer.project.links import Links
from sourcebook_indexer.project.remotes import Ref, parse_remote
from sourcebook_indexer.project.stored_text import read_file
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_indexer.snapshot.writer import write_snapshot
from sourcebook_indexer.store.parts import open_unsealed
from tests.support import write_tree

URL = "https://tea.example"


def pages(folder, *names, ending="md"):
    return {f"{folder}{name}.{ending}": f"{'=' if ending == 'adoc' else '#'} {name}\n" for name in names}


def front(**fields):
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + "---\nTea.\n"


@pytest.fixture
def manual(root, describe, tmp_path_factory):
    def read(files):
        project, generation = describe(write_tree(root, files)), tmp_path_factory.mktemp("generation")
        write_snapshot(generation, project.files, read_file, silent)
        documents = gather_documents(Snapshot(open_unsealed(generation)), recipe_of(project), None)
        return project.links, sorted(documents, key=lambda document: document.position)

    return read


SITES = {
    "mkdocs in a language's folder": (
        {"docs/en/mkdocs.yml": f"site_url: {URL}\nnav: [b.md, {{'': [x/index.md, x/a.md]}}]"}
        | {"docs/de/mkdocs.yml": "INHERIT: ../en/mkdocs.yml"}
        | pages("docs/en/docs/", "x/a", "x/index", "b")
        | pages("docs/de/docs/", "x/a", "b"),
        [("general", "/b/"), ("x/index", "/x/"), ("x/index", "/x/a/"), ("de", ""), ("de > x/index", "")],
    ),
    "sphinx": (
        {
            "doc/conf.py": f"raise SystemExit\nhtml_baseurl = '{URL}/'\nroot_doc = 'top'",
            "doc/top.rst": "Top\n===\n\n.. toctree::\n"
            "   :hidden:\n   :caption: Start\n\n   z\n   A <sub/index>\n",
            "doc/sub/index.md": "# Sub\n\n```{toctree}\n:glob:\n\n*\n```\n",
        }
        | pages("doc/", "z", "sub/b", "sub/a"),
        [("general", "/top.html"), ("Start", "/z.html")]
        + [("Start > A", f"/sub/{name}.html") for name in ("index", "a", "b")],
    ),
    "mdbook": (
        {
            "guide/book.toml": "[output.html]\ncname = 'tea.example'",
            "guide/src/SUMMARY.md": "# Summary\n\n[Hi](README.md)\n\n# Use\n\n"
            "- [Z](z.md)\n  - [A](a.md)\n- [Draft]()",
        }
        | pages("guide/src/", "a", "z", "README"),
        [("general", "/index.html"), ("Use > Z", "/z.html"), ("Use > Z", "/a.html")],
    ),
    "docusaurus by its folders": (
        {
            "docusaurus.config.js": f"const config = {{url: '{URL}', baseUrl: '/'}};\n"
            "module.exports = config;",
            "docs/z/_category_.json": '{"label": "First", "position": 1}',
            "docs/z/GlobalAPI.md": front(id="api"),
            "docs/z/late.md": front(sidebar_position=1),
            "docs/a/index.md": front(title="Second", sidebar_position=2),
            "docs/a/_part.md": "Part",
        }
        | pages("docs/a/", "10-b", "9-c"),
        [("First", "/docs/z/late"), ("First", "/docs/z/api")]
        + [("Second", f"/docs/a/{name}") for name in ("", "c", "b")],
    ),
    "docusaurus by its sidebar": (
        {
            "website/docusaurus.config.ts": f"export default {{url: '{URL}', presets: [['classic', {{docs: "
            "{path: '../docs', routeBasePath: '/', sidebarPath: require.resolve('./bars.js')}}]]}"
            " satisfies C",
            "website/bars.js": "module.exports = {main: ['z', "
            "{type: 'category', label: 'More', items: ['api']}]}",
            "docs/GlobalAPI.md": front(id="api"),
        }
        | pages("docs/", "z"),
        [("general", "/z"), ("More", "/api")],
    ),
    "vitepress": (
        {
            "docs/.vitepress/config.mts": "import {bar} from './bar'\nexport default defineConfig({sitemap: "
            f"{{hostname: '{URL}'}}, themeConfig: {{sidebar: {{'/g/': {{base: '/g/', items: bar()}}}}}}}})",
            "docs/.vitepress/bar.ts": "export function bar(): Item[] { return "
            "[{text: 'Use', items: [{text: 'Z', link: 'z'}, {text: 'A', link: 'a'}]}] }",
        }
        | pages("docs/", "g/a", "g/z", "index"),
        [("general", "/index.html"), ("Use", "/g/z.html"), ("Use", "/g/a.html")],
    ),
    "starlight": (
        {
            "astro.config.mjs": f"export default defineConfig({{site: '{URL}', integrations: "
            "[starlight({sidebar: ['z', {label: 'Guides', autogenerate: {directory: 'g'}}]})]})",
            "src/content/docs/g/b.md": front(sidebar="{order: 1}"),
        }
        | pages("src/content/docs/", "g/a", "z"),
        [("general", "/z/"), ("Guides", "/g/b/"), ("Guides", "/g/a/")],
    ),
    "hugo": (
        {
            "config.toml": f"baseURL = '{URL}'",
            "content/a/_index.md": front(title="Later", weight=20),
            "content/a/x.md": front(title="X"),
            "content/z/_index.md": front(title="Sooner", weight=10),
            "content/z/a.md": front(weight=2),
            "content/z/b.md": front(weight=1),
        },
        [("Sooner", "/z/"), ("Sooner", "/z/b/"), ("Sooner", "/z/a/"), ("Later", "/a/"), ("Later", "/a/x/")],
    ),
    "jekyll": (
        {
            "_config.yml": f"url: {URL}\ncollections:\n  docs: {{output: true, permalink: '/manual/:path/'}}",
            "_docs/a/02-use.md": front(permalink="/use/"),
        }
        | pages("", "index", "_docs/a/01-setup", "_posts/2020-01-02-hello"),
        [
            ("general", "/"),
            ("a", "/manual/a/01-setup/"),
            ("a", "/use/"),
            ("posts", "/2020/01/02/hello.html"),
        ],
    ),
    "antora": (
        {
            "antora-playbook.yml": f"site: {{url: '{URL}'}}",
            "docs/antora.yml": "name: tea\nversion: 1.10\nnav: [modules/cli/nav.adoc]",
            "docs/modules/cli/nav.adoc": ".Commands\n* xref:options.adoc[]\n** xref:a.adoc[]",
        }
        | pages(
            "docs/modules/",
            "ROOT/pages/index",
            "cli/pages/a",
            "cli/pages/options",
            "cli/partials/p",
            ending="adoc",
        ),
        [("general", "/tea/1.10/index.html")]
        + [("Commands > cli/pages/options", f"/tea/1.10/cli/{name}.html") for name in ("options", "a")],
    ),
}


@pytest.mark.parametrize("name", SITES)
def test_order_groups_and_addresses(manual, name):
    files, expected = SITES[name]
    links, documents = manual(files)
    assert [
        (" > ".join(each.groups), links.document(each.path, each.id, each.slug, "", 0).removeprefix(URL))
        for each in documents
    ] == expected


def test_pages_give_their_order_and_cards_without_any_configuration(manual):
    files = {
        "docs/z/index.mdx": front(title="Start", sidebar_position=1) + "\n<DocCardList />\n",
        "docs/z/pot.mdx": front(title="Pots") + '\n<Card description="A lidded bowl" />\n',
        "docs/a.md": front(sidebar_position=2),
    }
    start, pot, last = manual(files)[1]
    assert (start.id, pot.category, last.id) == ("z/index", "Start", "a")
    assert [(link.text, link.id) for link in start.links] == [("Pots", "z/pot")]
    assert "lidded" in pot.sections[0].prose


def test_a_myst_heading_has_sphinxs_anchor(manual):
    (page,) = manual({"docs/conf.py": "", "docs/index.md": "# my_option"})[1]
    assert page.sections[0].anchor == "my-option"


def test_two_authors_are_not_the_summary(manual):
    (page,) = manual(
        {"a.adoc": "= Tea\nAda Pot <a@tea.example>; Émile van Cup\nv2\n\nIt steeps the leaves."}
    )[1]
    assert page.summary == "It steeps the leaves."


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mkdocs.yml", "site_url: http://localhost:8000"),
        ("mkdocs.yml", "site_url: javascript:alert(1)\nnav: 5\nextra: [1]\ndocs_dir: /"),
        ("mkdocs.yml", "[" * 100_000),
        (
            "docs/docs.json",
            '{"navigation": ' + '{"group": "\\ud800", "pages": [' * 300 + '"a"' + "]}" * 300 + "}",
        ),
        ("mkdocs.yml", "a: &a [*a, *a]\nnav: *a"),
        ("docs/conf.py", "html_baseurl = (" + "[" * 10_000),
        ("docusaurus.config.js", f"export default {{url: '{URL}', baseUrl: process.env.BASE}}"),
        ("docusaurus.config.js", "const a = [a, a]; export default {presets: a}"),
        ("examples/demo/mkdocs.yml", f"site_url: {URL}"),
    ],
    ids=lambda value: value[:20],
)
def test_an_odd_configuration_gives_no_address_and_stops_nothing(manual, name, text):
    links, documents = manual({name: text} | pages("", "docs/a", "examples/demo/docs/b"))
    assert (links.site_url, len(documents)) == ("", 2)


def test_bitbucket():
    remote = parse_remote("git@bitbucket.org:acme/tea.git")
    links = Links(files_url=remote.files_url(Ref("tag", "v1"), ""), forge=remote.forge)
    assert links.source("a.md", 1, 2) == "https://bitbucket.org/acme/tea/src/v1/a.md#lines-1:2"


@pytest.mark.parametrize(
    ("files", "address"),
    [
        ({"mkdocs.yml": f"site_url: {URL}\nextra: {{version: {{provider: mike}}}}"}, "/latest/a/"),
        (
            {"docusaurus.config.js": f"export default {{url: '{URL}'}}", "versions.json": '["1"]'},
            "/docs/next/a",
        ),
        ({"_config.yml": "", "sourcebook.yaml": f"docs: {{url: '{URL}/docs'}}"}, "/docs/a.html"),
        ({"mkdocs.yml": "site_url: https://b.example", "sourcebook.yaml": f"docs: {{url: '{URL}'}}"}, "/a/"),
    ],
)
def test_the_address_of_these_very_pages(manual, files, address):
    links, (page,) = manual(files | pages("docs/", "a"))
    assert links.document(page.path, page.id, page.slug, "", 0) == URL + address
