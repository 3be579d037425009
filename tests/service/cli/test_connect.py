import json
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service.cli.client_file import add_settings
from sourcebook_service.clients import CLIENTS, Target, snippet
from tests.service.mcp.teapot import message
from tests.support import WINDOWS, sourcebook, write_tree

URL = "http://tea.example:8080/mcp"


def server_of(client, text):
    if client == "codex":
        return tomllib.loads(text)["mcp_servers"]["sourcebook"]
    sections = {"vscode": "servers", "omlx": "servers", "zed": "context_servers", "opencode": "mcp"}
    return json.loads(text)[sections.get(client, "mcpServers")]["sourcebook"]


def command_of(client, text):
    if client == "claude-code":
        words = shlex.split(text)
        assert words[:7] == ["claude", "mcp", "add", "--transport", "stdio", "sourcebook", "--"]
        return words[7:]
    server = server_of(client, text)
    return server["command"] if client == "opencode" else [server["command"], *server["args"]]


def instructions_from(*arguments, **options):
    """Starts the printed command as a client does: elsewhere, with nothing in its environment."""
    command = command_of("cursor", sourcebook("connect", "cursor", *arguments, **options).stdout)
    answer = subprocess.check_output(
        command, input=json.dumps(message("initialize")), text=True, cwd="/", env={}
    )
    return json.loads(answer)["result"]["instructions"]


@pytest.mark.parametrize("client", CLIENTS)
def test_any_path_survives_each_client_s_syntax(client):
    command = ["/opt/my tools/sourcebook", "serve", "--index", 'C:\\thé 🍵\\"it\'s" $HOME']
    assert command_of(client, snippet(client, Target(command=command)).text) == command


def test_on_windows_a_command_is_written_for_its_shells():
    command = ["C:\\My Tools\\sourcebook.exe", "serve", "--deps", "C:\\tea"]
    plain = snippet("claude-code", Target(command=command, windows=True))
    assert plain.text.endswith('sourcebook "--" "C:\\My Tools\\sourcebook.exe" serve --deps C:\\tea')
    assert "PowerShell" not in plain.instruction
    special = snippet("claude-code", Target(command=["\\\\tea\\c$\\it's"], windows=True))
    assert special.text.endswith('"\\\\tea\\c`$\\it\'s"') and "PowerShell" in special.instruction
    remote = Target(url=URL, needs_key=True, windows=True)
    assert snippet("claude-code", remote).text.endswith('Bearer $env:SOURCEBOOK_API_KEY"')
    assert command_of("claude-desktop", snippet("claude-desktop", remote).text)[:3] == ["cmd", "/c", "npx"]


@pytest.mark.parametrize(
    ("client", "expected"),
    [
        ("cursor", {"url": URL, "headers": {"Authorization": "Bearer ${env:SOURCEBOOK_API_KEY}"}}),
        (
            "vscode",
            {"type": "http", "url": URL, "headers": {"Authorization": "Bearer ${input:sourcebook-key}"}},
        ),
        ("gemini", {"httpUrl": URL, "headers": {"Authorization": "Bearer ${SOURCEBOOK_API_KEY}"}}),
        ("zed", {"url": URL, "headers": {"Authorization": "Bearer YOUR_KEY"}}),
        (
            "opencode",
            {
                "type": "remote",
                "oauth": False,
                "url": URL,
                "headers": {"Authorization": "Bearer {env:SOURCEBOOK_API_KEY}"},
            },
        ),
        ("codex", {"url": URL, "bearer_token_env_var": "SOURCEBOOK_API_KEY"}),
        (
            "omlx",
            {"transport": "streamable-http", "url": URL, "headers": {"Authorization": "Bearer YOUR_KEY"}},
        ),
    ],
)
def test_a_running_server_with_a_key(client, expected):
    assert server_of(client, snippet(client, Target(url=URL, needs_key=True)).text) == expected


@pytest.mark.parametrize("given", ["http://tea.example:8080", f"{URL}/", "http://tea.example:8080/api/mcp"])
def test_a_url_leads_to_the_route_that_every_client_can_use(given):
    done = sourcebook("connect", "Claude Code", "--url", given)
    assert done.stdout == f"claude mcp add --transport http sourcebook {URL}\n"


def test_the_printed_command_works_from_anywhere(make_bundle):
    bundle = make_bundle({"README.md": "# Tea"}, version="3")
    assert "teapot@3" in instructions_from("--index", bundle.name, cwd=bundle.parent)


def test_run_as_a_module_it_prints_a_command_that_does_the_same(tmp_path):
    command = [sys.executable, "-m", "sourcebook_service", "connect", "cursor"]
    printed = command_of("cursor", subprocess.check_output(command, cwd=tmp_path).decode())
    assert printed[:5] == [sys.executable, "-P", "-m", "sourcebook_service", "serve"]


def test_in_a_project_one_command_sets_up_its_dependencies(tmp_path):
    files = {"package.json": "{}", "src/app.js": "", ".cursor/mcp.json": '{"mcpServers": {"other": {}}}'}
    project = write_tree(tmp_path, files)
    sourcebook("connect", "cursor", "--write", cwd=project / "src")
    servers = json.loads((project / ".cursor/mcp.json").read_text())["mcpServers"]
    assert servers["other"] == {}
    assert servers["sourcebook"]["args"] == ["serve", "--stdio", "--deps", str(project)]
    assert "this project's dependencies" in instructions_from(cwd=project)


def test_claude_desktop_s_package_has_a_file_of_its_own(tmp_path):
    folder = write_tree(tmp_path / "Packages/Claude_a1b2/LocalCache/Roaming/Claude", {})
    local, roaming = (
        ["XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"],
        ["XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_APPDATA"],
    )
    env = dict.fromkeys(local, str(tmp_path)) | dict.fromkeys(roaming, str(tmp_path / "roaming"))
    sourcebook("connect", "claude-desktop", "--url", URL, "--write", env=env)
    assert URL in command_of("claude-desktop", (folder / "claude_desktop_config.json").read_text())


def test_an_active_environment_is_named_since_the_client_lacks_it(tmp_path):
    write_tree(tmp_path, {"cafe/requirements.txt": "", "elsewhere/pyvenv.cfg": "version = 3.12.1"})
    done = sourcebook(
        "connect", "zed", cwd=tmp_path / "cafe", env={"VIRTUAL_ENV": str(tmp_path / "elsewhere")}
    )
    assert command_of("zed", done.stdout)[-2:] == ["--python", str(tmp_path / "elsewhere")]


ENTRY = '"sourcebook": {\n      "url": "u"\n    }'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '{\n  "s": {\n    ENTRY\n  }\n}\n'),
        ("// mine", '// mine\n{\n  "s": {\n    ENTRY\n  }\n}\n'),
        ("{ // mine\n}", '{ // mine\n  "s": {\n    ENTRY\n  }\n}'),
        (
            '\ufeff/* { */{\n  "a": "//,}", // mine\n}',
            '\ufeff/* { */{\n  "s": {\n    ENTRY\n  },\n  "a": "//,}", // mine\n}',
        ),
        (
            '{\n  "s": {\n    "b": [1,], // "sourcebook": 1\n  }\n}',
            '{\n  "s": {\n    ENTRY,\n    "b": [1,], // "sourcebook": 1\n  }\n}',
        ),
        ('{\n  "s": {\n    "sourcebook": {"command": "old"}\n  }\n}', '{\n  "s": {\n    ENTRY\n  }\n}'),
        (
            '{\n  "s": {\n    "sourcebook": {\n"url": "//old" // mine\n}\n  }\n}',
            '{\n  "s": {\n    "sourcebook": { // mine\n      "url": "u"\n    }\n  }\n}',
        ),
        ('{\n  "s": null\n}', '{\n  "s": {\n    ENTRY\n  }\n}'),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_writing_keeps_the_rest_of_a_json_file(tmp_path, before, after, line_end):
    line_end = line_end if "\n" in before else "\n"
    file = write_tree(tmp_path, {"mcp.json": before.replace("\n", line_end)}) / "mcp.json"
    for _ in range(2):
        add_settings(file, {"s": {"sourcebook": {"url": "u"}}})
        assert file.read_bytes().decode() == after.replace("ENTRY", ENTRY).replace("\n", line_end)


@pytest.mark.parametrize("client", [name for name in CLIENTS if name != "omlx"])
def test_writing_again_changes_the_connection_and_keeps_the_user_s_additions(tmp_path, client):
    file, settings = tmp_path / Path(CLIENTS[client].files[0]).name, CLIENTS[client].settings
    first, second = settings(Target(command=["tea", "serve"])), settings(Target(url=URL, needs_key=True))
    for each in first, second:
        next(iter(each.values()))["sourcebook"]["timeout"] = 5
    add_settings(file, first)
    for _ in range(2):
        add_settings(file, settings(Target(url=URL, needs_key=True)))
    assert (tomllib.loads if client == "codex" else json.loads)(file.read_text()) == second


@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_writing_keeps_a_link_its_target_s_mode_and_toml_s_comments(tmp_path, mark, line_end):
    mine = mark + '# mine\nmodel = "o"\n\n[mcp_servers.other] # too\ncommand = "x"\n'.replace("\n", line_end)
    target = file = write_tree(tmp_path, {"real.toml": mine}) / "real.toml"
    target.chmod(0o600)
    if not WINDOWS:
        (file := tmp_path / "config.toml").symlink_to(target)
    add_settings(file, CLIENTS["codex"].settings(Target(url=URL)))
    text = target.read_bytes().decode()
    assert text.startswith(mine) and text.count(line_end) == text.count("\n")
    assert (server_of("codex", text.removeprefix(mark)), target.stat().st_mode & 0o777) == (
        {"url": URL},
        0o666 if WINDOWS else 0o600,
    )


@pytest.mark.parametrize(
    "text", ['{"a": ', "[]", '{"s": [1]}', '{"s": {"sourcebook": 3}}', b"\xff\xfe{\0}\0"]
)
def test_a_file_that_is_not_understood_is_left_alone(tmp_path, text):
    file = write_tree(tmp_path, {"mcp.json": text}) / "mcp.json"
    before = file.read_bytes()
    with pytest.raises(SourcebookError, match="leave --write out"):
        add_settings(file, {"s": {"sourcebook": {}}})
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["claude"], "claude-code, claude-desktop"),
        (["codex", "--url", "localhost:8080"], "http://127.0.0.1:8080/mcp"),
        (["codex", "--url", URL, "--index", "tea"], "the running server decides"),
        (["omlx", "--write"], "no file of its own"),
        (["codex", "--key"], "--key goes with --url"),
        (["codex", "--index", "nowhere"], "no bundle"),
    ],
)
def test_mistakes_are_explained(arguments, named):
    done = sourcebook("connect", *arguments, status=2)
    assert (done.stdout, named in done.stderr) == ("", True)
