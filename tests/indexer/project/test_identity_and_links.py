import msgspec
import pytest

from sourcebook_indexer.project.links import Links
from tests.support import write_tree

GITHUB = "https://github.com/acme/kettle"
POM = "<parent><version>9</version></parent>{}<dependencies><version>8</version></dependencies>"


@pytest.fixture
def clone(root, commit, git):
    """A repository whose one commit is on its remote's default branch."""
    commit(root, {"a.py": "1", "b.py": "1", "libs/lid/c.py": "1", "docs/a b.md": ""})
    git(root, "remote", "add", "origin", f"{GITHUB}.git")
    git(root, "update-ref", "refs/remotes/origin/trunk", "HEAD")
    git(root, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    return root


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({"pyproject.toml": '[project]\nversion = "1.10"'}, "1.10"),
        ({"pyproject.toml": '\ufeff[tool.poetry]\r\nversion = "2.0rc1"'}, "2.0rc1"),
        (
            {"pyproject.toml": '[project]\nname = "t-p"', "src/t_p/__init__.py": "__version__: str = '3.1'"},
            "3.1",
        ),
        ({"pyproject.toml": '[tool.hatch.version]\npath = "v.py"', "v.py": '__version__ = "3.2"'}, "3.2"),
        ({"pyproject.toml": '[tool.hatch.version]\npath = "../v.py"', "../v.py": '__version__ = "3"'}, "dev"),
        ({"package.json": '{"version": "4.0.0-beta.1"}'}, "4.0.0-beta.1"),
        ({"package.json": '{"version": "0.0.0-development"}'}, "dev"),
        ({"package.json": "{broken", "VERSION": "5.1\n"}, "5.1"),
        (
            {"Cargo.toml": '[package]\nversion.workspace = true\n[workspace.package]\nversion = "0.6.0"'},
            "0.6.0",
        ),
        ({"PKG-INFO": "Metadata-Version: 2.4\nName: pot\nVersion: 5.2.1\n"}, "5.2.1"),
        ({"setup.cfg": "[metadata]\nversion = 7.0"}, "7.0"),
        ({"pom.xml": POM.format("<version>1.2-SNAPSHOT</version>")}, "1.2-SNAPSHOT"),
        ({"pom.xml": POM.format("")}, "dev"),
        ({"CMakeLists.txt": "cmake_minimum_required(VERSION 3.5)\nproject(pot VERSION 1.4.2)"}, "1.4.2"),
    ],
)
def test_the_declared_version_is_found(root, describe, files, version):
    project = describe(write_tree(root, files))
    assert (project.name, project.version, project.origin) == ("teapot", version, root.as_posix())


@pytest.mark.parametrize(
    ("folder", "files", "label"),
    [
        ("tea_pot-1.2rc1", {"PKG-INFO": "Name: tea-pot\nVersion: 1.2rc1\n"}, "tea-pot@1.2rc1"),
        ("tea-pot-0.6.0", {"Cargo.toml": '[package]\nversion = "0.6.0"'}, "tea-pot@0.6.0"),
        ("tea-1.2", {"PKG-INFO": "Name: tea\nVersion: 1.2\n", "package.json": '{"version": "9"}'}, "tea@1.2"),
        ("libtea2-v1.4.2", {"tea.c": ""}, "libtea2@1.4.2"),
        ("package", {"package.json": '{"name": "@shop/tea", "version": "4.0.0"}'}, "@shop/tea@4.0.0"),
        ("package", {"package.json": '{"name": 7}'}, "package@dev"),
        ("oauth-2.0", {"VERSION": "5.1"}, "oauth-2.0@5.1"),
        ("notes-2024", {"a.md": ""}, "notes-2024@dev"),
    ],
)
def test_an_unpacked_release_is_named_after_its_project(tmp_path, describe, folder, files, label):
    project = describe(write_tree(tmp_path / folder, files))
    assert f"{project.name}@{project.version}" == label


def test_a_tag_names_the_version_and_the_links(clone, git, describe):
    for tag in ("v1.9", "v1.10", "stable"):
        git(clone, "tag", "--annotate", "--message=Release", tag)
    project = describe(write_tree(clone, {"VERSION": "0.1"}))
    assert (project.name, project.version) == ("kettle", "v1.10")
    assert project.links.source("a.py", 3, 5) == f"{GITHUB}/blob/v1.10/a.py#L3-L5"
    assert (
        project.links.document("docs/a b.md", "a b", "", "top", 2)
        == f"{GITHUB}/blob/v1.10/docs/a%20b.md?plain=1#L2"
    )


def test_a_pushed_commit_is_linked_and_files_that_differ_get_no_line(clone, git, describe):
    links = describe(write_tree(clone, {"a.py": "2", "b.py": "1", "new.py": ""})).links
    files = f"{GITHUB}/blob/{git(clone, 'rev-parse', 'HEAD')}"
    assert [links.source(path, 1) for path in ("a.py", "b.py", "new.py")] == [
        f"{files}/a.py",
        f"{files}/b.py#L1",
        "",
    ]


def test_an_unpushed_commit_links_to_the_default_branch(clone, commit, git, describe):
    commit(clone, {"a.py": "2", "new.py": ""})
    git(clone, "update-index", "--assume-unchanged", "libs/lid/c.py")
    links = describe(write_tree(clone, {"libs/lid/c.py": "2"})).links
    found = [
        links.source(path, 1).removeprefix(f"{GITHUB}/blob/")
        for path in ("a.py", "b.py", "new.py", "libs/lid/c.py")
    ]
    assert found == ["trunk/a.py", "trunk/b.py#L1", "", "trunk/libs/lid/c.py"]


def test_a_folder_of_a_repository_links_into_it(clone, git, describe):
    git(clone, "tag", "lid/v2.0")
    project = describe(clone / "libs/lid")
    assert (project.name, project.version, project.origin) == (
        "lid",
        "v2.0",
        "github.com/acme/kettle/libs/lid",
    )
    assert project.links.source("c.py", 1) == f"{GITHUB}/blob/lid/v2.0/libs/lid/c.py#L1"


@pytest.mark.parametrize(
    ("remote", "link"),
    [
        ("git@github.com:acme/kettle.git", f"{GITHUB}/blob/v1/a.py#L1-L2"),
        ("git@github.com-work:acme/kettle", f"{GITHUB}/blob/v1/a.py#L1-L2"),
        ("ssh://git@ssh.github.com:443/acme/kettle.git/", f"{GITHUB}/blob/v1/a.py#L1-L2"),
        ("gh:acme/kettle", f"{GITHUB}/blob/v1/a.py#L1-L2"),
        ("https://me:sesame@/x@github.com/acme/kettle?token=sesame", f"{GITHUB}/blob/v1/a.py#L1-L2"),
        (
            "https://sesame@gitlab.acme.io:8443/a/b/kettle.git",
            "https://gitlab.acme.io:8443/a/b/kettle/-/blob/v1/a.py#L1-2",
        ),
        ("ssh://git@codeberg.org:2222/acme/kettle", "https://codeberg.org/acme/kettle/src/tag/v1/a.py#L1-L2"),
        ("https://me:sesame@git.acme.io/kettle", ""),
        ("https://github.com:443/acme/k@1", "https://github.com:443/acme/k%401/blob/v1/a.py#L1-L2"),
        ("/srv/git/kettle.git", ""),
    ],
)
def test_each_kind_of_remote_gives_its_forges_links_and_no_credentials(clone, git, describe, remote, link):
    git(clone, "tag", "v1")
    git(clone, "config", "url.https://github.com/.insteadOf", "gh:")
    git(clone, "remote", "set-url", "origin", remote)
    project = describe(clone)
    assert project.links.source("a.py", 1, 2) == link
    assert b"sesame" not in msgspec.json.encode(project, enc_hook=str)


def test_without_git_the_repository_setting_links_files_but_not_lines(root, describe):
    links = describe(write_tree(root, {"sourcebook.yaml": f"repository: {GITHUB}", "a.py": ""})).links
    stored = msgspec.json.decode(msgspec.json.encode(links), type=Links)
    assert stored.source("a.py", 3) == f"{GITHUB}/blob/HEAD/a.py"


@pytest.mark.parametrize(
    ("generator", "page", "slug", "address"),
    [
        ({"mkdocs.yml": ""}, "guide/tea.md", "ignored", "guide/tea/"),
        ({"mkdocs.yml": ""}, "guide/README.md", "", "guide/"),
        ({"mkdocs.yml": ""}, "index.md", "", ""),
        ({"mkdocs.yml": ""}, "guide/Index.md", "", "guide/Index/"),
        ({"mkdocs.yml": "docs_dir: docs/en"}, "en/guide/tea.md", "", "guide/tea/"),
        ({"mkdocs.yml": "docs_dir: docs/../.."}, "guide/tea.md", "", "guide/tea/"),
        ({"docs/src/conf.py": ""}, "src/guide/tea.rst", "", "guide/tea.html"),
        (
            {"docs/.vitepress/config.mts": "export default {\n  srcDir: './src',\n}"},
            "src/tea.md",
            "",
            "tea.html",
        ),
        ({"mkdocs.yaml": "use_directory_urls: false"}, "guide/tea.md", "", "guide/tea.html"),
        ({"mkdocs.yaml": "use_directory_urls: false"}, "guide/README.md", "", "guide/index.html"),
        ({"docs/book.toml": ""}, "src/guide/README.md", "", "guide/index.html"),
        ({"docs/source/conf.py": ""}, "source/guide/tea.rst", "", "guide/tea.html"),
        ({"docs/astro.config.mjs": ""}, "src/content/docs/Guide/Tea & Milk.mdx", "", "guide/tea--milk/"),
        ({"docs/astro.config.mjs": ""}, "src/content/docs/guide/tea.md", "brew", "brew/"),
        ({"docs/docusaurus.config.js": ""}, "docs/guide/tea.md", "", "guide/tea"),
        ({"website/docusaurus.config.ts": ""}, "01-guide/02-tea.mdx", "", "guide/tea"),
        ({"docusaurus.config.js": ""}, "2026-07-28/guide/guide.md", "", "2026-07-28/guide/"),
        ({"docusaurus.config.js": ""}, "guide/tea.md", "/brew", "brew"),
        ({"docusaurus.config.js": ""}, "guide/tea.md", "brew", "guide/brew"),
        ({"hugo.toml": ""}, "Guide/_index.md", "", "guide/"),
        ({"hugo.toml": ""}, "guide/Green Tea.md", "", "guide/green-tea/"),
        ({"hugo.toml": ""}, "guide/tea/index.md", "brew", "guide/brew/"),
        ({"hugo.toml": ""}, "guide/README.md", "", "guide/readme/"),
        ({"hugo.toml": ""}, "Thé & Milk (hot).md", "", "th%C3%A9--milk-hot/"),
        ({"hugo.toml": ""}, "guide/tea.md", "Brew It", "guide/brew-it/"),
        ({"hugo.toml": ""}, "guide/_index.md", "brew", "guide/"),
        ({"hugo.toml": ""}, "guide/tea.md", "/brew", "brew/"),
        ({"hugo.toml": ""}, "guide/tea.md", "/old/tea.html", "old/tea.html"),
        ({"docs/content/_index.md": ""}, "content/guide/tea.md", "", "guide/tea/"),
        ({"docs/.vitepress/config.ts": ""}, "guide/tea.md", "", "guide/tea.html"),
        ({"docs/conf.py": ""}, "guide/tea.md", "", "guide/tea.html"),
        ({}, "guide/tea.rst.txt", "", "guide/tea.html"),
        ({}, "guide/thé.md", "", "guide/th%C3%A9"),
    ],
)
def test_documents_link_to_their_published_page(root, describe, generator, page, slug, address):
    files = {"sourcebook.yaml": "docs: {url: 'https://tea.example/v1'}", f"docs/{page}": ""}
    links = describe(write_tree(root, files | generator)).links
    for page_id in (page.partition(".")[0], f"docs/{page}"):
        assert (
            links.document(f"docs/{page}", page_id, slug, "steep", 3)
            == f"https://tea.example/v1/{address}#steep"
        )


def test_what_the_site_does_not_publish_links_to_the_forge():
    links = Links(
        files_url=f"{GITHUB}/blob/v1/",
        site_url="https://tea.example/",
        site_root="docs/",
        site_style="docusaurus",
    )
    assert links.document("docs/_part.md", "_part", "", "", 0) == f"{GITHUB}/blob/v1/docs/_part.md"
    assert links.document("README.md", "README", "", "", 1) == f"{GITHUB}/blob/v1/README.md?plain=1#L1"
    assert (
        links.document("docs/c.yaml", "reference/config/c", "", "", 4) == f"{GITHUB}/blob/v1/docs/c.yaml#L4"
    )
