"""Ask over HTTP, against a scripted endpoint and the ways in which real ones differ."""

import json
import re
import socket
from urllib.parse import quote

import pytest
from starlette.testclient import TestClient

from sourcebook_service import create_app
from sourcebook_service.web.ask.budget import SHORTENED, tokens
from sourcebook_service.web.ask.conversation import MAX_CALLS_A_STEP, MAX_STEPS
from tests.chat_endpoint import DONE, Whole, calls, chunk, says
from tests.service.web.kettle import CONFIG, MODEL_KEY, ODD_NAME
from tests.support import write_tree


def ask(http, question="How?", **more):
    response = http.post("/help/api/ask", json={"question": question, **more})
    assert response.status_code == 200, response.text
    assert MODEL_KEY not in response.text
    return [json.loads(line) for line in response.text.split("\n") if line]


def of_type(events, kind):
    return [event for event in events if event["type"] == kind]


def call(name=None, arguments=None, **fields):
    return chunk(tool_calls=[fields | {"function": {"name": name, "arguments": arguments}}])


def test_the_model_gets_the_key_the_tools_and_what_an_agent_would_get(site, model):
    model.script(
        calls(("code__read", {"path": "src/kettle.py", "offset": 4})), says("[boil](src/kettle.py#L4)")
    )
    events = ask(site.http)
    first, second = model.requests
    assert (first["path"], first["key"]) == ("/v1/chat/completions", f"Bearer {MODEL_KEY}")
    assert (first["model"], first["stream"]) == ("tea-7b", True)
    offered = {tool["function"]["name"]: tool["function"]["parameters"] for tool in first["tools"]}
    assert {"docs__get_doc", "code__read", "code__references"} < offered.keys()
    assert list(offered["code__search"]["properties"]) == ["query", "also"]
    reply = site.call("code__read", path="src/kettle.py", offset=4)
    assert second["messages"][-1] == {"role": "tool", "tool_call_id": "call_0", "content": reply}
    assert events[-2]["html"] == '<p><a href="/help/source/src/kettle.py#L4">boil</a></p>\n'
    assert events[-1]["sources"] == [
        {"label": "src/kettle.py:4", "address": "/help/source/src/kettle.py#L4-L5"}
    ]


def test_a_search_of_the_source_and_references_are_cited(site, model):
    searches = ("code__search", {"query": "boil"}), ("code__references", {"name": "heat_water"})
    model.script(calls(*searches), says("[a](src/kettle.py:4-5) [b](teapot@1.0/src/kettle.py#L5)"))
    *_, rendered, done = ask(site.http)
    assert re.findall(r'href="/help/source/(.*?)"', rendered["html"]) == [
        "src/kettle.py#L4-5",
        "src/kettle.py#L5",
    ]
    lines = [source["address"].removeprefix("/help/source/src/kettle.py") for source in done["sources"]]
    assert re.fullmatch(r"#L\d-L5", lines[0])
    assert "#L5" in lines


def test_an_answer_can_cite_an_oddly_named_file(site, model):
    cited = f"src/{quote(ODD_NAME)}.py#L1"
    model.script(says(f"[poison]({cited})"))
    assert f'href="/help/source/{cited}"' in ask(site.http)[-2]["html"]


SRC, DOCS = '{"path": "src"}', '{"path": "docs"}'
TWO_CALLS = {
    "interleaved": [
        call("code__ls", "", index=0, id="a"),
        call("code__ls", DOCS[:5], index=1, id="b"),
        call(None, SRC, index=0),
        call(None, DOCS[5:], index=1),
    ],
    "no index": [call("code__ls", SRC[:5], id="a"), call(None, SRC[5:]), call("code__ls", DOCS, id="b")],
    "always index 0": [call("code__ls", SRC, index=0, id="a"), call("code__ls", DOCS, index=0, id="b")],
    "no id": [call("code__ls", SRC, index=0), call("code__ls", DOCS, index=1)],
    "neither": [call("code__ls", SRC), call("code__ls", DOCS)],
    "arguments as an object": [call("code__ls", json.loads(text), id=text) for text in (SRC, DOCS)],
    "name and id repeated": [
        call("code__ls", part, index=index, id=f"c{index}")
        for index, text in enumerate([SRC, DOCS])
        for part in (text[:5], text[5:])
    ],
    "a new id in each fragment": [
        call("code__ls", SRC[:5], index=0, id="a"),
        call("", SRC[5:], index=0, id="b"),
        call("code__ls", DOCS, index=1, id="c"),
    ],
}


@pytest.mark.parametrize("fragments", TWO_CALLS.values(), ids=TWO_CALLS)
def test_fragments_become_whole_calls(site, model, fragments):
    usage = 'data: {"choices": [], "usage": {"total_tokens": 9}}\r\n\r\n'
    model.script([*fragments, ": ping\n\n", chunk("stop"), usage], says("Done."))
    assert ask(site.http)[-1]["answer"] == "Done."
    asked, *replies = model.requests[1]["messages"][-3:]
    made = asked["tool_calls"]
    assert [json.loads(each["function"]["arguments"]) for each in made] == [{"path": "src"}, {"path": "docs"}]
    assert [reply["tool_call_id"] for reply in replies] == list(dict.fromkeys(each["id"] for each in made))
    assert "kettle.py" in replies[0]["content"]


@pytest.mark.parametrize(
    ("name", "arguments", "complaint"),
    [
        ("code__ls", '{"path": ', "must be one JSON object"),
        ("code__ls", "[1]", "must be one JSON object"),
        ("code__ls", '{"folder": "src"}', 'unknown argument "folder"'),
        ("search_docs", "{}", "Did you mean one of: docs__search_docs"),
        ("", "{}", "unknown tool"),
    ],
)
def test_a_malformed_call_goes_back_to_the_model_in_a_sound_history(site, model, name, arguments, complaint):
    model.script(calls((name, arguments)), says("Sorry."))
    assert of_type(ask(site.http), "result")[0]["is_error"]
    asked, reply = model.requests[1]["messages"][-2:]
    assert complaint in reply["content"]
    assert isinstance(json.loads(asked["tool_calls"][0]["function"]["arguments"]), dict)


@pytest.mark.parametrize(
    "stream",
    [
        [chunk(reasoning_content="Hm, "), chunk(reasoning_content="tea."), chunk(content="Yes.")],
        [chunk(reasoning="Hm, tea.", content=""), chunk(content="Yes.")],
        [chunk(reasoning="Hm, tea.", reasoning_content="Hm, tea."), chunk(content="Yes.")],
        [chunk(content=part) for part in ("<th", "ink>Hm, ", "tea.</thi", "nk>\n\nYes.")],
        [chunk(content=part) for part in ("Hm, ", "tea.</thi", "nk>\n\nYes.")],
        [
            chunk(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "Hm, tea."}]}]),
            chunk(content=[{"type": "text", "text": "Ye"}, {"type": "reference", "reference_ids": [1]}]),
            chunk(content="s."),
        ],
    ],
)
def test_reasoning_is_kept_apart_from_the_answer(site, model, stream):
    model.script([*stream, DONE])
    events = ask(site.http)
    assert "".join(event["text"] for event in of_type(events, "reasoning")) == "Hm, tea."
    assert events[-1]["answer"] == "Yes."


@pytest.mark.parametrize("answer", ["It ends at `</think>`.", "Between <think> and </think>."])
def test_an_answer_about_the_reasoning_tags_stays_whole(site, model, answer):
    model.script(says(answer))
    assert ask(site.http)[-1]["answer"] == answer


def test_a_calls_unknown_fields_go_back_to_the_endpoint(site, model):
    signed = {"extra_content": {"google": {"thought_signature": "c2lnbmVk"}}}
    model.script([call("code__ls", SRC, id="a"), chunk(tool_calls=[signed]), DONE], says("Done."))
    ask(site.http)
    (made,) = model.requests[1]["messages"][-2]["tool_calls"]
    assert made == signed | {"id": "a", "type": "function", "function": made["function"]}


def test_a_server_that_does_not_stream_is_understood(site, model):
    choice = {"message": {"role": "assistant", "content": "All at once."}, "finish_reason": "stop"}
    model.script(Whole(200, json.dumps({"choices": [choice]})))
    assert ask(site.http)[-1]["answer"] == "All at once."


def test_steps_and_calls_are_bounded(site, model):
    model.script(*[calls(*[("sys__now", "")] * (MAX_CALLS_A_STEP + 1))] * (MAX_STEPS + 1))
    events = ask(site.http)
    assert len(of_type(events, "call")) == MAX_STEPS * MAX_CALLS_A_STEP
    assert ["tools" in request for request in model.requests] == [True] * MAX_STEPS + [False]
    assert f"after {MAX_STEPS} steps" in events[-1]["message"]


LONG_TALK = [{"question": f"q{number}", "answer": "tea " * 2500} for number in range(5)]
LONG_PAGE = ("docs__get_doc", {"id": "long"})


def test_every_request_fits_a_small_context_and_old_replies_are_shortened_first(site, model):
    thinking = [chunk(reasoning="Hm. " * 3000), *calls(LONG_PAGE, ("sys__now", ""), LONG_PAGE)]
    model.script(*[thinking] * (MAX_STEPS - 1), calls(LONG_PAGE), says("Yes."))
    question = "How, exactly? " * 100
    assert "contextTokens is 4,096" in ask(site.http, question, earlier=LONG_TALK)[-1]["note"]
    for request in model.requests:
        messages = request["messages"]
        texts = [message.get(name, "") for message in messages for name in ("content", "reasoning")]
        assert tokens(json.dumps(request.get("tools")) + "".join(texts)) < 3072
        assert [each["content"] for each in messages if each["role"] == "user"] == ["q4", question]
    replies = [each["content"] for each in model.requests[2]["messages"] if each["role"] == "tool"]
    assert [reply.endswith(SHORTENED) for reply in replies[3:]] == [True, False, True]
    assert len(replies[3]) > 3 * len(replies[0])


def test_a_larger_context_gets_every_tool_whole_replies_and_more_turns(kettle_bundle, site, model, tmp_path):
    settings = f"apiKeys: [k]\n{CONFIG.format(model.url, MODEL_KEY)}  contextTokens: 32768\n"
    app = create_app(kettle_bundle, write_tree(tmp_path, {"c.yaml": settings}) / "c.yaml")
    model.script(calls(LONG_PAGE), says("Yes."))
    assert not ask(TestClient(app, headers={"x-api-key": "k"}), earlier=LONG_TALK)[-1]["note"]
    messages, tools = model.requests[1]["messages"], model.requests[1]["tools"]
    listed = site.http.get("/v1/mcp/tools").json()["tools"]
    assert [tool["function"]["parameters"] for tool in tools] == [tool["parameters"] for tool in listed]
    assert [each["content"] for each in messages if each["role"] == "user"] == ["q2", "q3", "q4", "How?"]
    assert messages[-1]["content"] == site.call("docs__get_doc", id="long")


OVERFLOWS = [
    "request (5021 tokens) exceeds the available context size (4096 tokens), try increasing it",
    "This model's maximum context length is 4096 tokens.",
    "prompt is too long: 213462 tokens > 200000 maximum",
    "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)",
]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (Whole(401, json.dumps({"error": {"message": f"bad {MODEL_KEY}"}})), "Check helpagent.apiKey"),
        (Whole(404, "404 page not found"), "“404 page not found”. Check helpagent.url"),
        (Whole(400, '{"error": "no tools here"}'), "“no tools here”. Check helpagent.model"),
        *((Whole(400, json.dumps({"error": {"message": each}})), "overflowed") for each in OVERFLOWS),
        (['data: {"error": {"message": "Context size has been exceeded."}}\n\n'], "overflowed"),
        ([chunk("abort", content="Half"), DONE], "cut the answer short"),
        ([chunk("repetition", content="Half half"), DONE], "repeating itself"),
        ([chunk(tool_calls=[{"index": "first"}])], "OpenAI's format"),
        (Whole(307, "", [("Location", "/elsewhere")]), "answered 307"),
        (Whole(200, "<html>"), "OpenAI's format"),
        (["data: {oops\n\n"], "OpenAI's format"),
        ([chunk(content="Half"), 'data: {"error": {"message": "out of memory"}}\n\n'], "“out of memory”"),
        ([chunk(content="Half")], "stopped before the answer was complete"),
        ([chunk("length", content="Half"), DONE], "ran out of room"),
        ([chunk("content_filter", content="Half"), DONE], "content filter"),
        ([chunk("stop"), DONE], "gave no answer"),
        ([chunk(reasoning="again " * 10_000)] * 4, "more than 200,000 characters"),
    ],
)
def test_a_failing_endpoint_gets_a_clear_message(site, model, response, message):
    model.script(response)
    assert message in ask(site.http)[-1]["message"]
    assert len(model.requests) == 1


def test_an_endpoint_that_is_down_or_unset_is_named(kettle_bundle, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings = f"apiKeys: [k]\nhelpagent:\n  url: http://127.0.0.1:{deaf.getsockname()[1]}\n"
        app = create_app(kettle_bundle, write_tree(tmp_path, {"c.yaml": settings}) / "c.yaml")
        assert "cannot be reached" in ask(TestClient(app, headers={"x-api-key": "k"}))[-1]["message"]
    refused = TestClient(create_app(kettle_bundle)).post("/help/api/ask", json={"question": "How?"})
    assert (refused.status_code, "helpagent.url" in refused.text) == (404, True)
