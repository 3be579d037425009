"""Ask through a real llama.cpp server with a 4,096-token context. `make llama` sets it up and runs this."""

import json
import os
import re
import subprocess
from pathlib import Path

import httpx2
import pytest

from sourcebook_indexer.library.projects import Projects
from sourcebook_service.tools import TOOLS
from sourcebook_service.tools.toolbox import Toolbox
from sourcebook_service.web.ask.budget import ContextBudget, Exchange, Step
from sourcebook_service.web.ask.conversation import INSTRUCTIONS
from tests.service.web.kettle import FILES
from tests.support import REPOSITORY, eventually, serving, write_tree

CONTEXT = 4096
LONG_TALK = [
    {"question": "How do I pour the tea?", "answer": "Pour it slowly, and from low down. " * 200}
] * 8


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    folder, log = Path(os.environ["LLAMA"]), tmp_path_factory.mktemp("llama") / "log"
    options = f"--host 127.0.0.1 --port 0 --ctx-size {CONTEXT} --parallel 1 --temp 0 --predict 200 --offline"
    template = ["--jinja", "--chat-template-file", Path(__file__).with_name("chat_template.jinja")]
    command = [folder / "bin/llama-server", "--model", folder / "model.gguf", "--threads", "1", *template]
    with log.open("w") as output, subprocess.Popen([*command, *options.split()], stderr=output) as process:
        try:
            url = eventually(lambda: re.search(r"listening on (http\S+)", log.read_text()), 120)[1]
            with httpx2.Client(base_url=url, timeout=60, trust_env=False) as client:
                eventually(lambda: client.get("/health").is_success, 120)
                yield client
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def ask(llama, make_bundle, tmp_path_factory):
    bundle = make_bundle(FILES)

    def ask(question, earlier=(), context=CONTEXT):
        settings = f"helpagent:\n  url: {llama.base_url}\n  contextTokens: {context}\n"
        folder = write_tree(tmp_path_factory.mktemp("site"), {"live.yaml": settings})
        with serving("--index", bundle, "--config", folder / "live.yaml") as site:
            lines = site.http.post("/help/api/ask", json={"question": question, "earlier": earlier}).text
        return [json.loads(line) for line in lines.split("\n") if line]

    return ask


def test_the_model_calls_a_tool_and_answers_from_its_reply(ask):
    events = ask("How do I remove the limescale?")
    call, result, done = (
        next(each for each in events if each["type"] == kind) for kind in ("call", "result", "done")
    )
    print(call, result, done, sep="\n")
    assert (call["name"], result["is_error"]) == ("docs__search_docs", False)
    assert "Soak the limescale overnight" in result["text"]
    assert "limescale" in done["answer"].lower()
    assert "/help/docs/guides/descaling#vinegar" in [source["address"] for source in done["sources"]]


def test_a_context_that_is_smaller_than_stated_is_named(ask):
    assert "overflowed the model's context" in ask("How?", LONG_TALK, context=8 * CONTEXT)[-1]["message"]


@pytest.mark.parametrize(
    "path", ["corpus/tools.md", "corpus/config-schema.json", "requirements.lock", "tests/support.py"]
)
def test_the_fullest_request_leaves_room_for_an_answer(llama, path):
    """By the server's own count, with the template's examples on top."""
    toolbox = Toolbox([tool.load() for tool in TOOLS.values()], lambda: Projects([]))
    tools = [listing.definition for listing in toolbox.builtin_listings()]
    budget = ContextBudget(CONTEXT, INSTRUCTIONS, tools)
    call = {"id": "a", "type": "function", "function": {"name": "code__read", "arguments": '{"path": "a"}'}}
    reply = {"role": "tool", "tool_call_id": "a", "content": (REPOSITORY / path).read_text() * 4}
    steps = [Step({"role": "assistant", "content": "", "tool_calls": [call]}, [reply])] * 3
    messages = budget.messages([Exchange(**each) for each in LONG_TALK], "How?", steps)
    prompt = llama.post("/apply-template", json={"messages": messages, "tools": budget.tools}).json()[
        "prompt"
    ]
    used = len(llama.post("/tokenize", json={"content": prompt}).json()["tokens"])
    print(f"{path}: {used} tokens")
    assert CONTEXT // 2 < used < CONTEXT - 512
