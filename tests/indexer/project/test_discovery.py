import os
import tempfile
from pathlib import Path

import pytest

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.project.model import MAX_FILE_BYTES, Omission, Reason, Role, UncertainText
from sourcebook_indexer.project.stored_text import read_file
from tests.support import needs_symlinks, not_on_windows, write_tree

SOURCE, DOCUMENT = Role.SOURCE, Role.DOCUMENT
TITLED = "Passwords\n=========\n\nHow they are stored.\n"
PAGE = "<html><body><h1>Tea</h1><p>Steep it.</p></body></html>"


@pytest.mark.parametrize(
    ("path", "content", "fate"),
    [
        ("src/pot.py", "", SOURCE),
        ("arch/boot.S", "", SOURCE),
        ("bin/brew", "#!/bin/sh\n", SOURCE),
        ("bin/blob", "text", Reason.OTHER),
        ("Dockerfile.dev", "", SOURCE),
        ("package.json", "{}", SOURCE),
        ("LICENSE", "MIT", SOURCE),
        ("CMakeLists.txt", "", SOURCE),
        ("docs/requirements.txt", "", SOURCE),
        ("requirements-dev.txt", "", SOURCE),
        ("requirements/base.txt", "", Reason.OTHER),
        ("README", "Tea", DOCUMENT),
        ("README.TXT", "Tea", DOCUMENT),
        ("+.md", "", DOCUMENT),
        (".github/CONTRIBUTING.md", "", DOCUMENT),
        ("library/os.rst.txt", "", DOCUMENT),
        ("library/secrets.rst.txt", "", DOCUMENT),
        ("docs/secrets.md", "", DOCUMENT),
        ("docs/steeping.txt", "Steep it.", DOCUMENT),
        ("docs/gpio-keys.txt", "Bindings.", DOCUMENT),
        ("notes/storage.txt", TITLED, DOCUMENT),
        ("notes/storage.txt", TITLED.replace("\n", "\r\n").encode("utf-16"), DOCUMENT),
        ("data/names.txt", "Assam\nCeylon\n", Reason.OTHER),
        ("docs/robots.txt", "", Reason.DATA),
        ("docs/gitignore.txt", TITLED, DOCUMENT),
        ("secrets.txt", TITLED, Reason.KEY),
        ("docs/api_keys.txt", "", Reason.KEY),
        ("docs/passwords.txt", f"{TITLED}\nadmin: plum\n", Reason.KEY),
        ("tea-credential-store.txt", "tea-credential-store(1)\n=======================\n", DOCUMENT),
        ("man/tea-token.txt", "= tea-token(1)\n", DOCUMENT),
        ("docs/api-tokens.txt", "= API tokens\n\nHow to get one.\n", DOCUMENT),
        ("docs/credentials.txt", f"{TITLED}\n.. note:: They are hashed.\n", DOCUMENT),
        ("ops/credentials.txt", f"{TITLED}\n.. note:: admin, plum\n", Reason.KEY),
        ("docs/tea.html", PAGE, DOCUMENT),
        ("docs/jinja.html", "<h1>Jinja</h1><pre>{% block %}</pre>", DOCUMENT),
        ("docs/templates/syntax.html", PAGE, DOCUMENT),
        ("shop/base.html", "<h1>{{ title }}</h1>", SOURCE),
        ("shop/templates/404.html", PAGE, SOURCE),
        ("index.html", "<div id=app></div>", SOURCE),
        ("config.yaml", "", Reason.DATA),
        ("settings.json", "", Reason.DATA),
        (".env", "", Reason.DATA),
        (".env.local.sh", "", Reason.DATA),
        ("prod.env", "", Reason.DATA),
        ("id_ed25519", "", Reason.KEY),
        ("tls/server.PEM", "", Reason.KEY),
        ("logo.png", "", Reason.BINARY),
        ("static/app.min.js", "", Reason.GENERATED),
        ("config.example.yaml", "", Role.EXAMPLE_CONFIG),
        ("config/config.yml.sample", "", Role.EXAMPLE_CONFIG),
        ("docs/config.schema.json", "", Role.SCHEMA),
        ("pot_test.go", "", Reason.TEST),
        ("src/pot.spec.tsx", "", Reason.TEST),
        ("conftest.py", "", Reason.TEST),
        ("pot/pour_test.py", "", Reason.TEST),
        ("pot/testing/_pot_test.py", "", SOURCE),
        ("shop/tests.py", "from django.test import TestCase\n", Reason.TEST),
        ("jinja2/tests.py", "import operator\n\ndef test_odd(value):\n    return value % 2\n", SOURCE),
        ("django/test/testcases.py", "", SOURCE),
        ("numpy/testing/utils.py", "", SOURCE),
        ("werkzeug/test.py", "", SOURCE),
        ("testing/testing.go", "", SOURCE),
        ("src/main/java/org/spring/tests/Mock.java", "", SOURCE),
        ("spec/protocol.md", "", DOCUMENT),
        ("docs/tests/writing.md", "", DOCUMENT),
        ("docs/tests/helper.py", "", Reason.TEST),
        ("docs/vendor/acme.md", "", DOCUMENT),
        ("docs/vendor/jquery.js", "", Reason.VENDORED),
        ("docs/build/linux.md", "", DOCUMENT),
        ("src/app/vendor/page.tsx", "", SOURCE),
        ("content/tests/blood.md", "", DOCUMENT),
        ("docs/fixtures/scopes.md", "", DOCUMENT),
        ("lib/fixtures/tabs.md", "", SOURCE),
        (".changeset/red-pots.md", "", SOURCE),
        (".github/pull_request_template.md", "", SOURCE),
        ("AGENTS.md", "", SOURCE),
        ("docs/agents.md", "", DOCUMENT),
    ],
)
def test_a_file_is_judged_by_its_name_place_and_start(root, fates, path, content, fate):
    assert fates(write_tree(root, {path: content})) == {path: fate}


@pytest.mark.parametrize(
    ("files", "folder", "reason"),
    [
        (["tests/README.md"], "tests/", Reason.TEST),
        (["test/helper.js"], "test/", Reason.TEST),
        (["pot/__init__.py", "pot/tests/data.py"], "pot/tests/", Reason.TEST),
        (["pot/__init__.py", "pot/_tests/data.py"], "pot/_tests/", Reason.TEST),
        (["web/package.json", "web/test/setup.js"], "web/test/", Reason.TEST),
        (["testing/test_pot.py"], "testing/", Reason.TEST),
        (["core/src/test/java/Pot.java"], "core/src/test/", Reason.TEST),
        (["spec/spec_helper.rb"], "spec/", Reason.TEST),
        (["go/doc/testdata/a.txt"], "go/doc/testdata/", Reason.TEST),
        (["Pot.Tests/Pour.cs"], "Pot.Tests/", Reason.TEST),
        (["src/pot/tests/unit/pour.test.ts"], "src/pot/tests/", Reason.TEST),
        (["app/assets/vendor/jquery.js"], "app/assets/vendor/", Reason.VENDORED),
        (["vendor/lib/a.go"], "vendor/", Reason.VENDORED),
        (["docs/node_modules/a/README.md"], "docs/node_modules/", Reason.VENDORED),
        (["any/pyvenv.cfg", "any/lib/a.py"], "any/", Reason.ENVIRONMENT),
        (["old/manifest.json", f"old/generation-{1:016}/a.py"], "old/", Reason.BUNDLE),
        (["old/.sourcebook.lock"], "old/", Reason.BUNDLE),
        (["docs/_build/index.html"], "docs/_build/", Reason.GENERATED),
        (["searchindex.js", "_sources/index.rst.txt"], "_sources/", Reason.GENERATED),
        ([".ssh/setup.sh"], ".ssh/", Reason.KEY),
    ],
)
def test_a_folder_is_left_out_whole(root, fates, files, folder, reason):
    found = fates(write_tree(root, dict.fromkeys(files, "")))
    assert {path: fate for path, fate in found.items() if path.startswith(folder)} == {folder: reason}


def test_a_library_named_test_stays_when_its_package_is_the_root(root, fates):
    files = ["__init__.py", "test/client.py", "testing/a.go", "testing/a_test.go"]
    found = fates(write_tree(root, dict.fromkeys(files, "")))
    assert [found[path] for path in files] == [SOURCE, SOURCE, SOURCE, Reason.TEST]


def test_tests_come_in_on_request(root, fates):
    write_tree(root, {"tests/test_pot.py": "", "pot_test.go": "", "tests/live.yaml": ""})
    expected = {"tests/test_pot.py": SOURCE, "pot_test.go": SOURCE, "tests/live.yaml": Reason.DATA}
    assert fates(root, tests=True) == expected


def test_a_sphinx_tree_may_have_a_page_about_passwords(root, fates):
    write_tree(root, {"conf.py": "", "index.txt": "", "auth/passwords.txt": TITLED, "secrets.txt": "a=b"})
    expected = {
        "conf.py": SOURCE,
        "index.txt": DOCUMENT,
        "auth/passwords.txt": DOCUMENT,
        "secrets.txt": Reason.KEY,
    }
    assert fates(root) == expected


def test_a_folder_of_pages_keeps_every_chapter(root, fates):
    files = dict.fromkeys(["index.md", "tests/writing.md", "steeping.txt"], "")
    assert fates(write_tree(root, files)) == dict.fromkeys(files, DOCUMENT)


def test_a_project_of_plain_text_guides_keeps_them(root, fates):
    guide = "Descaling\n\nFill the kettle with vinegar and leave it for an hour.\n"
    write_tree(root, {"descaling.txt": guide, "names.txt": "Assam\n", "passwords.txt": guide})
    assert fates(root) == {"descaling.txt": DOCUMENT, "names.txt": Reason.OTHER, "passwords.txt": Reason.KEY}


@not_on_windows("it has no pipes in folders, and no line breaks in names")
def test_links_pipes_and_odd_names_are_recorded_and_never_opened(root, fates):
    write_tree(root, {"pkg/a.py": "", ".env": "", "../outside/b.md": "", "two\nlines.md": ""})
    links = {
        "pkg/self": ".",
        "loop.md": "loop.md",
        "notes.md": ".env",
        "b.md": "../outside/b.md",
        "docs": "../outside",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.py")
    os.mkfifo(root / ".gitignore")
    (root / os.fsdecode(b"caf\xe9.md")).touch()
    assert fates(root) == {
        "pkg/a.py": SOURCE,
        ".env": Reason.DATA,
        **dict.fromkeys(["pkg/self", "loop.md", "notes.md"], Reason.LINK_INSIDE),
        **dict.fromkeys(["b.md", "docs"], Reason.LINK_OUTSIDE),
        **dict.fromkeys(["pipe.py", ".gitignore"], Reason.SPECIAL),
        **dict.fromkeys(["two\ufffdlines.md", "caf\ufffd.md"], Reason.BAD_NAME),
    }


@not_on_windows("a mode does not bar reading there")
def test_what_cannot_be_read_is_recorded(describe):
    with tempfile.TemporaryDirectory() as folder:
        root = write_tree(Path(folder), {"docs/a.md": "", "shut.py": ""})
        root.chmod(0o755)
        # Everything is imported while it can still be read.
        assert [read_file(file) for file in describe(root).files] == [b"", b""]
        for name in ("docs", "shut.py"):
            (root / name).chmod(0)
        user = os.geteuid()
        os.seteuid(user or 65534)  # permissions do not bind root
        try:
            project = describe(root)
            omissions = project.omissions + [read_file(file) for file in project.files]
        finally:
            os.seteuid(user)
    assert omissions == [Omission("docs/", Reason.UNREADABLE), Omission("shut.py", Reason.UNREADABLE)]


def test_the_size_limit_is_4_mib(root, fates):
    write_tree(root, {"at.c": b"x" * MAX_FILE_BYTES, "over.c": b"x" * (MAX_FILE_BYTES + 1)})
    assert fates(root) == {"at.c": SOURCE, "over.c": Reason.TOO_LARGE}


def test_a_bundle_hides_none_of_the_files_beside_it(root, fates):
    bundle = ["docs/manifest.json", f"docs/generation-{1:016}/"]
    write_tree(root, {"docs/a.md": "", bundle[0]: "", f"{bundle[1]}b.py": ""})
    assert fates(root, out=root / "docs") == {"docs/a.md": DOCUMENT}
    assert fates(root) == {"docs/a.md": DOCUMENT} | dict.fromkeys(bundle, Reason.BUNDLE)


@pytest.mark.parametrize(
    ("content", "stored"),
    [
        (b"", b""),
        (b"\xef\xbb\xbfpour\r\n", b"pour\n"),
        ("thé\r\n".encode("utf-16"), "thé\n".encode()),
        (b"caf\xe9 needle", UncertainText("café needle".encode(), "read as cp1252, not as UTF-8")),
        (b"\xef\xbb\xbfa\xa9", UncertainText("a\ufffd".encode(), "some bytes are not UTF-8, and were lost")),
        ("a\ufffd".encode(), "a\ufffd".encode()),
        (b"a\n\f\nb", b"a\n\f\nb"),
        (b"a\rb\r", b"a\nb\n"),
        (("key = ghp_" + "A1b2" * 9).encode("utf-16"), b"key = [REDACTED]"),
        (b"\x7fELF\0\0", Omission("a.py", Reason.BINARY)),
    ],
)
def test_reading_gives_one_form(root, describe, content, stored):
    (file,) = describe(write_tree(root, {"a.py": content})).files
    assert read_file(file) == stored


@needs_symlinks
def test_a_file_that_changes_after_discovery_is_left_out(root, describe):
    gone, grown, swapped = describe(write_tree(root, {"a.py": "", "b.py": "", "c.py": ""})).files
    write_tree(root, {"b.py": b"x" * (MAX_FILE_BYTES + 1), "../private": "text"})
    (root / "a.py").unlink()
    (root / "c.py").unlink()
    (root / "c.py").symlink_to("../private")
    reasons = [read_file(file).reason for file in (gone, grown, swapped)]
    assert reasons == [Reason.UNREADABLE, Reason.TOO_LARGE, Reason.UNREADABLE]


@pytest.mark.parametrize(("source", "message"), [("missing", "does not exist"), ("a.py", "is a file")])
def test_a_source_that_is_no_folder_is_explained(root, describe, source, message):
    with pytest.raises(SourcebookError, match=message):
        describe(write_tree(root, {"a.py": ""}) / source)


@pytest.mark.parametrize(
    ("declared", "saved_as", "words", "cause"),
    [
        ("Shift_JIS", "shift_jis", "お茶を入れる", "cp932"),
        ("ISO-8859-2", "iso-8859-2", "Żółta herbata", "iso8859-2"),
        ("ISO-8859-1", "windows-1252", "“Thé” for 2 €", "cp1252"),
    ],
)
def test_a_page_that_is_not_unicode_is_read_as_it_declares(root, describe, declared, saved_as, words, cause):
    text = f'<meta charset="{declared}">\n<p>{words}</p>\n'
    (file,) = describe(write_tree(root, {"a.html": text.encode(saved_as)})).files
    assert read_file(file) == UncertainText(text.encode(), f"read as {cause}, not as UTF-8")
