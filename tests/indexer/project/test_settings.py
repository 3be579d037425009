import pytest

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.project.model import Reason, Role
from tests.support import link_folder, write_tree

ALIAS_BOMB = "code:\n  include:\n    - &a0 [x, x]\n" + "".join(
    f"    - &a{level + 1} [{', '.join([f'*a{level}'] * 9)}]\n" for level in range(30)
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_values_stay_as_they_were_typed(root, describe, encoding):
    settings = "name: thé\r\nversion: 1.10\r\ndocs:\r\n  root: ./manual/\r\n  exclude:\r\ncode:\r\n"
    project = describe(write_tree(root, {"sourcebook.yaml": settings.encode(encoding), "manual/a.md": ""}))
    assert (project.name, project.version, project.docs_root) == ("thé", "1.10", "manual/")


def test_options_outrank_settings(root, describe):
    project = describe(write_tree(root, {"sourcebook.yaml": "name: a\nversion: 1"}), name="b", version="2")
    assert (project.name, project.version) == ("b", "2")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("verison: 1", 'line 1: unknown key "verison". Did you mean one of: version'),
        ("docs:\n  exlude: [a]", 'line 2: unknown key "docs.exlude". Did you mean one of: exclude'),
        ("root: docs", "Did you mean one of: docs.root"),
        ("docs.root: docs", "indented under `docs:`"),
        ("docs: manual", "docs must hold keys, such as root"),
        ("- a", "the file must hold keys"),
        ("name: a\nname: b", "line 2: name is set twice"),
        ("name: [a]", "name must be one line of text"),
        ("name: !!python/name:os.system x", "takes no YAML tag"),
        ("name: !!python/object/apply:os.system [exit]", "one line of text"),
        ("code:\n  include: *.yaml", "in quotes"),
        ("docs:\n\troot: a", "line 2: not valid YAML"),
        ("docs: {root: ../outside}", "nothing outside the project"),
        ("docs: {root: link}", "nothing outside the project"),
        ("config: {example: link/a.yaml}", "nothing outside the project"),
        ("config: {schema: /outside.json}", "nothing outside the project"),
        ("code: {include: ['../*']}", "nothing outside the project"),
        ("docs: {root: manual}", 'there is no folder "manual"'),
        ("docs: {url: 'javascript:alert(1)'}", "docs.url must be a web address"),
        ("repository: acme/teapot", "repository must be a web address"),
        (ALIAS_BOMB, "each entry of code.include must be one line"),
        (f"code: {{include: '{'{a,b}' * 40}'}}", "over 2000 patterns"),
        ("name: " + "[" * 5000, "nested too deeply"),
        ("#" * 70_000, "over 64 KiB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(root, describe, settings, message):
    write_tree(root, {"sourcebook.yaml": settings, "../outside/a.yaml": ""})
    link_folder(root / "link", root.with_name("outside"))
    with pytest.raises(SourcebookError) as refusal:
        describe(root)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (
            "code: {include: ['*.{yaml,json}']}",
            {"a/b.yaml": Role.SOURCE, "c.json": Role.SOURCE, "d.py": Role.SOURCE, "e.toml": Reason.DATA},
        ),
        (
            "code: {include: '**'}",
            {"a.ini": Role.SOURCE, "a.md": Role.DOCUMENT, ".env": Reason.DATA, "a.key": Reason.KEY},
        ),
        ("code: {include: .env.example}", {".env.example": Role.SOURCE, ".env": Reason.DATA}),
        ("code: {include: '*.yaml'}", {"ignored.yaml": Reason.IGNORED}),
        ("code: {include: vendor/ours}", {"vendor/ours/a/b.go": Role.SOURCE, "vendor/c.go": Reason.VENDORED}),
        (
            "code: {exclude: [./gen, '!gen/api.py']}",
            {"gen/a.py": Reason.EXCLUDED, "gen/api.py": Role.SOURCE, "gen/README.md": Role.DOCUMENT},
        ),
        (
            "docs: {exclude: ['*', '!docs/**']}",
            {"README.md": Reason.EXCLUDED, "docs/a/b.md": Role.DOCUMENT, "a.py": Role.SOURCE},
        ),
        (
            "docs: {include: notes/}",
            {"notes/a.txt": Role.DOCUMENT, "notes/b.yaml": Reason.DATA, "notes/secrets.txt": Reason.KEY},
        ),
        ("code: {include: .hg/hgrc}", {".hg/": Reason.TOOL_STATE}),
        ("docs: {include: secrets.txt}", {"secrets.txt": Role.DOCUMENT}),
        ("docs: {root: tests/manual}", {"tests/manual/a/b.txt": Role.DOCUMENT, "tests/a.py": Reason.TEST}),
        ("docs: {root: corpus}", {"corpus/config.example.yaml": Role.EXAMPLE_CONFIG}),
        (
            "config: {example: etc/pot.yaml, schema: tests/s.json}",
            {
                "etc/pot.yaml": Role.EXAMPLE_CONFIG,
                "tests/s.json": Role.SCHEMA,
                "config.example.yaml": Reason.DATA,
            },
        ),
    ],
)
def test_settings_move_files_in_and_out(root, fates, settings, expected):
    files = [f"{path}hgrc" if path.endswith("/") else path for path in expected]
    write_tree(root, dict.fromkeys(files, "") | {"sourcebook.yaml": settings, ".gitignore": "ignored.*"})
    found = fates(root)
    assert {path: found[path] for path in expected} == expected


def test_a_setting_that_has_no_effect_is_pointed_out(root, describe):
    settings = "config: {example: live.yaml}\ndocs: {exclude: [/drafts, a.md]}"
    files = {"sourcebook.yaml": settings, ".gitignore": "live.yaml", "live.yaml": "", "docs/drafts/a.md": ""}
    example, pattern = describe(write_tree(root, files)).notes
    assert "config.example names live.yaml, which was left out" in example
    assert '"/drafts" in docs.exclude matches no file' in pattern
