import json
import string
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from sourcebook_indexer import SourcebookError
from sourcebook_service.gateway.entries import read_entries
from sourcebook_service.gateway.failures import Failures
from tests.support import write_tree

VS_CODE = """// Servers for this workspace
{
\t"inputs": [],
\t"servers": {
\t\t/* local */
\t\t"my tea": {"type": "stdio", "command": "brew", "args": ["http://pot/*", 3,], "dev": {},}, // the last
\t},
}
"""
CLAUDE = '{"mcpServers": {"my tea": {"command": "brew", "args": ["http://pot/*", "3"], "env": null}}}'
OMLX = "servers:\n  my tea:\n    transport: stdio\n    command: brew\n    args: ['http://pot/*', 3]\n"


def read(folder, content, name="mcp.json"):
    return read_entries(write_tree(folder, {name: content}) / name)


def entry(folder, **fields):
    return read(folder, json.dumps({"servers": {"tea": fields}}), ".vscode/mcp.json")[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"), [("mcp.json", VS_CODE), ("claude.json", CLAUDE), ("mcp.yaml", OMLX)]
)
def test_each_client_s_file_as_people_save_it(tmp_path, name, text, encoding):
    (found,) = read(tmp_path, text.replace("\n", "\r\n").encode(encoding), name)
    assert (found.name, found.transport, found.problem) == ("my_tea", "stdio", "")
    assert (found.command, found.args, found.timeout) == ("brew", ["http://pot/*", "3"], 30)


def test_yaml_values_stay_as_written(tmp_path):
    text = "servers:\n  tea: {command: uvx, args: [3.10, 007, on], timeout: 2.5, allowWrites: false}"
    (found,) = read(tmp_path, text, "mcp.yaml")
    assert (found.args, found.timeout, found.allow_writes) == (["3.10", "007", "on"], 2.5, False)


def test_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAF", "green")
    forms = [
        "${LEAF}",
        "${env:LEAF}",
        "${env.LEAF}",
        "${NO_TEA:-black}",
        "$LEAF",
        "${OWN}",
        "${workspaceFolder}",
    ]
    found = entry(tmp_path, command="brew", args=forms, env={"OWN": "${LEAF} tea", "HOT": True, "GONE": None})
    assert found.args == ["green", "green", "green", "black", "$LEAF", "green tea", str(tmp_path)]
    assert found.env == {"OWN": "green tea", "HOT": "true"}


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"command": "brew", "env": {"KEY": "${input:key}"}}, "only VS Code can ask"),
        ({"type": "ws", "url": "ws://localhost"}, "stdio, http or sse"),
        ({"url": "localhost:9"}, "starts with http://"),
        ({"type": "stdio"}, '"command"'),
    ],
)
def test_an_entry_that_cannot_start_does_not_spoil_the_file(tmp_path, fields, problem):
    assert problem in entry(tmp_path, **fields).problem


@pytest.mark.parametrize("spelling", ["http", "streamable-http", "streamable_http", "streamableHttp"])
def test_spellings_of_http(tmp_path, spelling):
    found = entry(tmp_path, type=spelling, url="http://localhost", disabled=True)
    assert (found.transport, found.enabled) == ("streamable-http", False)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("{}", '"mcpServers"'),
        ('{"servers": {\n"tea": {"env": {"KEY": "hunter2" "x"}}}}', "line 2"),
        ('{"servers": {"docs": {"command": "brew"}}}', '"docs" is taken by built-in tools'),
        ('{"servers": {"a b": {}, "a__b": {}}}', "prefix a_b__"),
        ('{"servers": {"tea": {"args": "--key hunter2"}}}', "server tea: Expected `array`"),
        ('{"servers": {"tea": {"timeout": 0}}}', "$.timeout"),
        pytest.param('{"servers": ' + "[" * 5000 + "]" * 5000 + "}", "nested", id="deep"),
    ],
)
def test_a_broken_file_is_explained_without_quoting_it(tmp_path, text, named):
    with pytest.raises(SourcebookError, match=r"mcp\.json") as refusal:
        read(tmp_path, text)
    assert named in str(refusal.value) and "hunter2" not in str(refusal.value)


@pytest.fixture(scope="module")
def plain_entry(tmp_path_factory):
    return entry(tmp_path_factory.mktemp("entry"), command="brew")


@given(st.text(string.ascii_letters + string.digits + "+/=_-!$é\\", min_size=4).map("k9{}".format))
def test_a_secret_is_scrubbed_wherever_the_entry_holds_it(plain_entry, secret):
    places = [
        {"env": {"KEY": secret}},
        {"args": ["--key", secret]},
        {"args": [f"--key={secret}"]},
        {"headers": {"Authorization": f"Bearer {secret}"}},
        {"url": f"https://me:{quote(secret, '')}@localhost/mcp"},
        {"url": f"https://localhost/mcp?key={quote(secret, '')}&x=1"},
    ]
    for place in places:
        scrub = Failures(replace(plain_entry, **place)).scrub
        assert scrub(f"bad key: {secret}.") == "bad key: [REDACTED]."
        assert "k9" not in scrub(f"{json.dumps(secret)} {quote(secret, '')}")
