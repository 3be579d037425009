import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
import pytest

from tests.processes import INTERRUPTIBLE, is_running, kill, not_under_wine, press_ctrl_c
from tests.service.mcp.teapot import legacy, message, modern
from tests.support import (
    SOURCEBOOK,
    WINDOWS,
    command_line,
    descendants,
    eventually,
    not_on_windows,
    serving,
    sourcebook,
    write_tree,
)

HERE = Path(__file__).parent
CALLER_KEY = "sk-caller-0123456789"
SECRETS = ENV, ARGUMENT, HEADER, QUERY = "oolong-4417", "sencha-9921", "darjeeling-5530", "assam-7708"


def scripted(*arguments, **fields):
    command = {"command": sys.executable, "args": ["-S", str(HERE / "scripted_upstream.py"), *arguments]}
    return command | {"env": {"TOKEN": "${env:TEA_TOKEN}"}} | fields


def write_servers(folder, **servers):
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    return folder / "mcp.json"


@contextmanager
def sdk_upstream(port=0):
    with subprocess.Popen(
        [sys.executable, HERE / "sdk_upstream.py", str(port)], stdout=subprocess.PIPE
    ) as process:
        try:
            yield int(process.stdout.readline())
        finally:
            kill(process)


def states(server):
    return {entry["name"]: entry for entry in server.http.get("/v1/mcp/servers").json()["servers"]}


def reaches(server, name, state):
    return eventually(lambda: (entry := states(server)[name])["state"] == state and entry, 60)


def execute(server, tool, /, **arguments):
    response = server.http.post("/v1/mcp/execute", json={"tool_name": tool, "arguments": arguments})
    assert response.status_code == 200
    return response.json()


def facts(server, name):
    return json.loads(execute(server, f"{name}__facts")["content"])


@pytest.fixture(scope="module", autouse=True)
def _token():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEA_TOKEN", ENV)
        yield


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    """Has no bundle, and upstreams that work beside upstreams that never will."""
    folder = tmp_path_factory.mktemp("gateway")
    (folder / "config.yaml").write_text(f"apiKeys: [{CALLER_KEY}]")
    with sdk_upstream() as port, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url, headers = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {HEADER}"}
        servers = write_servers(
            folder,
            silent=scripted("--silent", timeout=600),
            old=scripted(cwd=str(folder)),
            trusted=scripted(allowWrites=True),
            mortal=scripted(),
            hasty=scripted(timeout=2),
            new={"command": sys.executable, "args": [str(HERE / "sdk_upstream.py")]},
            remote={"type": "http", "url": f"{url}/mcp", "headers": headers},
            events={"transport": "sse", "url": f"{url}/sse"},
            guessed={"url": f"{url}/sse"},
            locked={"url": f"{url}/locked?key={QUERY}", "headers": headers},
            deaf={"url": f"http://tea:{QUERY}@127.0.0.1:{deaf.getsockname()[1]}/mcp"},
            crashing=scripted("--crash", f"--key={ARGUMENT}"),
            absent={"command": "no-such-teapot", "args": [ARGUMENT]},
            unset={"url": f"{url}/mcp", "headers": {"x-key": "${NO_SUCH_TEA}"}},
            off=scripted(enabled=False),
        )
        with serving("--mcp-config", servers, "--config", folder / "config.yaml", cwd=folder) as server:
            server.http.headers["x-api-key"] = CALLER_KEY
            yield server


@pytest.mark.parametrize("name", ["new", "remote", "events", "guessed"])
def test_each_transport_is_called_on_rest_and_mcp(gateway, name):
    assert execute(gateway, f"{name}__add", a=40, b=2)["content"] == "42"
    result = modern(gateway, "tools/call", name=f"{name}__add", arguments={"a": 1, "b": 2})["result"]
    assert result["structuredContent"] == {"result": 3}
    assert states(gateway)[name]["tools_count"] == 2


def test_a_silent_upstream_delays_nothing(gateway):
    assert "UTC" in gateway.call("sys__now")
    assert modern(gateway, "tools/list")["result"]["ttlMs"] == 1000
    assert states(gateway)["silent"]["state"] == "connecting"


def test_a_tool_that_may_write_is_on_rest_only_unless_allowed(gateway):
    assert execute(gateway, "old__write")["content"] == gateway.call("trusted__write") == "done"
    on_rest = {tool["name"] for tool in gateway.http.get("/v1/mcp/tools").json()["tools"]}
    on_mcp = {tool["name"]: tool for tool in legacy(gateway, "tools/list")["result"]["tools"]}
    assert "old__write" in on_rest - on_mcp.keys() and "trusted__write" in on_mcp
    assert "allowWrites" in legacy(gateway, "tools/call", name="old__write")["error"]["message"]
    assert on_mcp["old__facts"] == {
        "name": "old__facts",
        "inputSchema": {"type": "object", "properties": {"region": {"type": "string"}}},
        "annotations": {"readOnlyHint": True},
    }


def test_other_content_passes_through(gateway):
    picture = [{"type": "image", "data": "dGVh", "mimeType": "image/png"}]
    assert execute(gateway, "old__picture")["content"] == picture
    assert legacy(gateway, "tools/call", name="old__picture")["result"]["content"] == picture
    assert legacy(gateway, "tools/call", name="old__facts")["result"]["structuredContent"] == {"cups": None}


def test_an_upstream_gets_its_own_secrets_and_no_others(gateway):
    child = facts(gateway, "old")
    assert child["env"]["TOKEN"] == "[REDACTED]" and "TEA_TOKEN" not in child["env"]
    headers = execute(gateway, "remote__headers")["content"]
    assert "Bearer [REDACTED]" in headers and CALLER_KEY not in headers


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("locked", 'HTTP 401 Unauthorized. Check its "headers"'),
        ("deaf", "cannot reach its URL"),
        ("crashing", "its process ended. It last said: Error: cannot sign in with [REDACTED]"),
        ("absent", 'Check its "command" and "cwd"'),
        ("unset", "NO_SUCH_TEA is not set"),
    ],
)
def test_a_dead_upstream_says_why_and_shows_no_secret(gateway, name, reason):
    assert reason in reaches(gateway, name, "error")["error"]
    answer = execute(gateway, f"{name}__anything")
    assert answer["is_error"] and reason in answer["error_message"]
    shown = f"{states(gateway)} {answer} {gateway.log}"
    assert [secret for secret in SECRETS if secret in shown] == []
    assert "Traceback" not in shown


def test_an_upstream_s_errors_are_scrubbed(gateway):
    assert execute(gateway, "old__complain")["error_message"] == "the key [REDACTED] has expired"
    assert gateway.call("old__refuse") == "Error: the call to old failed: the key [REDACTED] is refused"


@pytest.fixture(scope="module")
def careless(tmp_path_factory):
    file = write_servers(tmp_path_factory.mktemp("careless"), odd=scripted("--careless", allowWrites=True))
    with serving("--mcp-config", file) as server:
        reaches(server, "odd", "connected")
        yield server


def test_careless_tools_are_mended_and_long_names_shortened(careless):
    tools = [tool for tool in legacy(careless, "tools/list")["result"]["tools"] if "odd__" in tool["name"]]
    assert [tool["inputSchema"]["type"] for tool in tools] == ["object"] * 4
    long_names = [tool["name"] for tool in tools if "long" in tool["name"]]
    assert [len(name) for name in long_names] == [128, 128]
    assert sorted(careless.call(name) for name in long_names) == ["long" * 31 + end for end in "ab"]


@pytest.mark.parametrize(("version", "kind"), [("2025-03-26", "text"), ("2025-06-18", "resource_link")])
def test_a_link_is_text_for_a_revision_that_has_no_links(careless, tmp_path, version, kind):
    call = message("tools/call", name="odd__link") | {"id": 2}
    answers = [careless.http.post("/mcp", json=call, headers={"Mcp-Protocol-Version": version}).json()]
    file = write_servers(tmp_path, odd=scripted("--careless", allowWrites=True))
    lines = "".join(
        f"{json.dumps(sent)}\n" for sent in (message("initialize", protocolVersion=version), call)
    )
    answers.append(
        json.loads(sourcebook("serve", "--stdio", "--mcp-config", file, input=lines).stdout.splitlines()[-1])
    )
    for answer in answers:
        (block,) = answer["result"]["content"]
        assert block["type"] == kind and "file:///tea/menu.md" in str(block)


def test_an_error_that_is_only_structured_says_why(careless):
    assert execute(careless, "odd__sulk")["error_message"] == '{"expired": "[REDACTED]"}'


def test_unknown_names_get_advice(gateway):
    assert "old__facts" in execute(gateway, "old__fact")["error_message"]
    assert "not enabled" in execute(gateway, "off__facts")["error_message"]
    assert states(gateway)["off"]["state"] == "disconnected"
    assert execute(gateway, "nobody__facts")["is_error"]


def test_a_killed_upstream_comes_back(gateway):
    first = facts(gateway, "mortal")["pid"]
    assert "its process ended" in execute(gateway, "mortal__die")["error_message"]
    eventually(lambda: not execute(gateway, "mortal__facts")["is_error"])
    second = facts(gateway, "mortal")["pid"]
    assert second != first
    os.kill(second, 9)
    reaches(gateway, "mortal", "error")
    reaches(gateway, "mortal", "connected")


def test_a_call_times_out_and_the_upstream_stays_usable(gateway):
    reaches(gateway, "hasty", "connected")
    assert "no answer within 2 s" in execute(gateway, "hasty__hang")["error_message"]
    assert facts(gateway, "hasty")["cancelled"] == 1


@pytest.mark.parametrize(
    ("path", "body"),
    [("/mcp", message("tools/call", name="old__hang")), ("/v1/mcp/execute", {"tool_name": "old__hang"})],
)
def test_a_caller_that_leaves_cancels_its_call(gateway, path, body):
    before = facts(gateway, "old")["cancelled"]
    with pytest.raises(httpx2.ReadTimeout):
        gateway.http.post(path, json=body, timeout=0.5)
    eventually(lambda: facts(gateway, "old")["cancelled"] == before + 1)


def test_an_announced_tool_appears(gateway):
    gateway.call("trusted__grow")
    eventually(lambda: execute(gateway, "trusted__grown")["content"] == "done")


def test_a_restarted_remote_is_found_again_and_children_end_with_the_server(tmp_path):
    with ExitStack() as first_run:
        port = first_run.enter_context(sdk_upstream())
        remote = {"url": f"http://127.0.0.1:{port}/mcp"}
        with serving(
            "--mcp-config", write_servers(tmp_path, remote=remote, old=scripted("--linger"))
        ) as server:
            pid = facts(server, "old")["pid"]
            reaches(server, "remote", "connected")
            first_run.close()
            assert "cannot reach" in execute(server, "remote__add", a=1, b=1)["error_message"]
            reaches(server, "remote", "error")
            with sdk_upstream(port):
                eventually(lambda: execute(server, "remote__add", a=1, b=1)["content"] == "2", 60)
    assert not is_running(pid)


@not_on_windows("Windows has no SIGTERM")
def test_a_stdio_client_hears_of_new_tools_and_its_signal_ends_the_children(tmp_path):
    command = [
        SOURCEBOOK,
        "serve",
        "--stdio",
        "--mcp-config",
        write_servers(tmp_path, old=scripted("--linger")),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def send(sent):
            print(json.dumps(sent), file=process.stdin, flush=True)

        def receive():
            return json.loads(process.stdout.readline())

        send(message("tools/call", name="old__facts"))
        pid = json.loads(receive()["result"]["content"][0]["text"])["pid"]
        send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        send(message("tools/call", name="old__grow"))
        assert "notifications/tools/list_changed" in [receive().get("method"), receive().get("method")]
        process.terminate()
        assert process.wait(30) == 0
    assert not is_running(pid)


def hang_up(process):
    process.send_signal(signal.SIGHUP)


@pytest.mark.parametrize("ending", [press_ctrl_c, kill if WINDOWS else hang_up, None])
def test_what_an_upstream_started_ends_with_the_server(tmp_path, ending):
    config = write_servers(tmp_path, old=scripted("--helper", timeout=8))
    hears_hangup = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}
    with subprocess.Popen(
        [SOURCEBOOK, "serve", "--stdio", "--mcp-config", config],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **(hears_hangup if ending is hang_up else INTERRUPTIBLE),
    ) as process:
        print(json.dumps(message("tools/call", name="old__facts")), file=process.stdin, flush=True)
        assert not json.loads(process.stdout.readline())["result"]["isError"]
        family = descendants(process)
        assert any("time.sleep(60)" in command_line(child) for child in family)
        if ending:
            ending(process)
            process.wait(30)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    eventually(lambda: not any(is_running(child.pid) for child in family))


@pytest.mark.parametrize(
    "arguments",
    [
        ["a b", "", 'x"&echo no&"y', "^|<>()", "!PATH!", "C:\\tea\\", '{"thé": "\\""}', "$HOME;*"],
        pytest.param(["%PATH%", "100%"], marks=not_under_wine("Wine's cmd.exe expands what %* holds again")),
    ],
)
def test_a_launcher_is_found_as_npx_is_and_its_arguments_stay_text(tmp_path, arguments):
    program = f'"{sys.executable}" -S "{HERE / "scripted_upstream.py"}"'
    folder = write_tree(
        tmp_path / "my tools", {"tea": f'#!/bin/sh\n{program} "$@"', "tea.cmd": f"@{program} %*"}
    )
    (folder / "tea").chmod(0o755)
    on_path = {"command": "tea", "args": arguments, "env": {"PATH": str(folder)}}
    in_folder = {"command": "./tea", "args": arguments, "cwd": str(folder)}
    with serving("--mcp-config", write_servers(tmp_path, found=on_path, near=in_folder)) as server:
        assert facts(server, "found")["arguments"] == facts(server, "near")["arguments"] == arguments


def test_a_file_that_names_sourcebook_itself_does_not_multiply_it(gateway, tmp_path):
    again = {"command": SOURCEBOOK, "args": ["serve", "--stdio", "--mcp-config", str(tmp_path / "mcp.json")]}
    # Seen from here, `gateway` is what this server would be: a Sourcebook that has `old__` tools.
    mirror = {"url": f"{gateway.url}/mcp", "headers": {"x-api-key": CALLER_KEY}}
    reaches(gateway, "old", "connected")
    with serving("--mcp-config", write_servers(tmp_path, child=again, old=mirror)) as server:
        assert "without end" in reaches(server, "child", "error")["error"]
        assert "UTC" in server.call("old__sys__now")
        assert "unknown tool" in execute(server, "old__old__facts")["error_message"]


def test_workers_refuse_a_stdio_upstream(tmp_path):
    servers = write_servers(tmp_path, old=scripted())
    assert "--workers" in sourcebook("serve", "--workers", 2, "--mcp-config", servers, status=2).stderr
