import json
import os
import subprocess

import pytest

from tests.service.mcp.teapot import META, VERSION_KEY, message
from tests.support import SOURCEBOOK, not_on_windows, sourcebook


def lines(*messages):
    return "".join(f"{m if isinstance(m, str) else json.dumps(m, ensure_ascii=False)}\r\n" for m in messages)


def answers(output):
    return [json.loads(line) for line in output.splitlines()]


def test_utf8_both_ways_whatever_python_is_told(teapot):
    call = message("tools/call", "é→", name="docs__search_docs", arguments={"query": "thé →"})
    done = sourcebook(
        "serve", "--stdio", "--index", teapot, input=lines(call), env={"PYTHONIOENCODING": "cp1252"}
    )
    (answer,) = answers(done.stdout)
    assert answer["id"] == "é→"
    assert "Le thé → la tasse." in answer["result"]["content"][0]["text"]


def test_a_file_of_requests_is_answered_whole(teapot, tmp_path):
    reads = (message("resources/read", id, uri="sourcebook://docs/teapot/guides/ttl") for id in range(300))
    (tmp_path / "in").write_text(lines(*reads).rstrip(), encoding="utf-8-sig")
    with open(tmp_path / "in") as source, open(tmp_path / "out", "w") as sink:
        subprocess.run(
            [SOURCEBOOK, "serve", "--stdio", "--index", teapot], stdin=source, stdout=sink, check=True
        )
    found = answers((tmp_path / "out").read_text("utf-8"))
    assert sorted(answer["id"] for answer in found if "result" in answer) == list(range(300))


def test_each_bad_line_gets_one_error_and_the_next_is_served(teapot):
    sent = lines(
        "",
        "tea?",
        "x" * 3_000_000,
        [message("ping")],
        {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": [1]}},
        message("server/discover"),
        message("tools/list", _meta=META | {VERSION_KEY: "2099-01-01"}),
        message("ping", _meta=META),
        message("ping"),
    )
    *errors, last = answers(sourcebook("serve", "--stdio", "--index", teapot, input=sent).stdout)
    assert [answer["error"]["code"] for answer in errors] == [-32700, -32700, -32600, -32602, -32022, -32601]
    assert "1,048,576 bytes" in errors[1]["error"]["message"]
    assert last == {"jsonrpc": "2.0", "id": 1, "result": {}}


def test_a_cancelled_call_is_never_answered_and_holds_nothing_up(teapot):
    sent = lines(
        message("tools/call", 1, name="config__get_config", arguments={"query": "def f: f; f"}),
        message("ping", 2),
        {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}},
        message("ping", 3),
    )
    done = sourcebook("serve", "--stdio", "--index", teapot, input=sent)
    assert [answer["id"] for answer in answers(done.stdout)] == [2, 3]


@not_on_windows("Windows has no SIGTERM")
def test_sigterm_answers_the_calls_under_way(teapot):
    slow = message("tools/call", 1, name="config__get_config", arguments={"query": "def f: f; f"})
    command = [SOURCEBOOK, "serve", "--stdio", "--index", teapot]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print(lines(slow, message("ping", 2)), file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["id"] == 2
        server.terminate()
        assert "the server is stopping" in server.stdout.readline()
        assert server.wait(30) == 0


def test_a_client_that_stops_reading_ends_it_quietly(teapot):
    reading, writing = os.pipe()
    os.close(reading)
    command = [SOURCEBOOK, "serve", "--stdio", "--index", teapot]
    done = subprocess.run(
        command, input=lines(message("ping")).encode(), stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_tool_list_waits_for_no_heavy_library(teapot):
    done = subprocess.run(
        [SOURCEBOOK, "serve", "--stdio", "--index", teapot],
        input=lines(message("tools/list")),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
    )
    # One pipe keeps the imports and the answer in order, and the warm-up starts only after the answer.
    before, answer, _ = done.stdout.partition('{"jsonrpc"')
    imported = {line.rpartition("|")[2].strip() for line in before.splitlines()}
    assert answer
    assert "msgspec" in imported
    assert not imported & {"starlette", "uvicorn", "numpy", "whoosh", "mcp"}


def test_a_client_that_never_reads_the_log_gets_every_answer(teapot):
    calls = lines(*(message("tools/call", id, name="sys__now") for id in range(3000)))
    reading, writing = os.pipe()
    with open(reading), open(writing, "w") as unread:
        command = [SOURCEBOOK, "serve", "--stdio", "--index", teapot]
        output = subprocess.check_output(command, input=calls, stderr=unread, text=True, timeout=60)
    assert len(answers(output)) == 3000


@not_on_windows("the test needs sh and /dev/full")
@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_a_log_that_cannot_be_written_fails_no_call(teapot, redirection):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", SOURCEBOOK, "serve", "--stdio", "--index", teapot]
    output = subprocess.check_output(command, input=lines(message("tools/call", name="sys__now")), text=True)
    (answer,) = answers(output)
    assert answer["result"]["content"][0]["text"].startswith("UTC:")
