import json
import threading

import jq
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service.appconfig.query import follow_path

MODELS = "models:\n  qwen3: {cmd: run}\n  qwen3-8b: {ttl: 60}\n"


@pytest.fixture(scope="module")
def ask(application):
    return application(MODELS)


@pytest.mark.parametrize(
    ("query", "results"),
    [
        ("", [yaml.safe_load(MODELS)]),
        (".models | keys", [["qwen3", "qwen3-8b"]]),
        (".models.qwen3", [{"cmd": "run"}]),
        ('.models["qwen3-8b"].ttl', [60]),
        (".models.absent.ttl", [None]),
        (
            ".models | to_entries | map({id: .key, ttl: .value.ttl})",
            [[{"id": "qwen3", "ttl": None}, {"id": "qwen3-8b", "ttl": 60}]],
        ),
        (".models | to_entries | map(select(.value.ttl == null)) | map(.key)", [["qwen3"]]),
        (".models[] | .cmd, .ttl # each", ["run", None, None, 60]),
        ('"a\\n", "b", "thé\\n"', ["a\n", "b", "thé\n"]),
        ("empty", []),
        ('"x" * 31000', ["x" * 31000]),
    ],
)
def test_results(ask, query, results):
    assert list(yaml.safe_load_all(ask(query))) == results


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('"x" * 100000 | [. + (range(1e9) | tostring)]', "too large to hold"),
        ('"x" * 33000', "larger than 32 KB"),
        ("range(1e9)", "larger than 32 KB"),
        ('{a: ("x" * 33000), b: 1}', 'one of its 2 keys: "a", "b"'),
        ("reduce range(500) as $n ([]; [.])", "nested too deeply"),
        ("env", "not available"),
        ("$ENV.HOME", "not available"),
        ('import "a" as $a; $a', "not available"),
        ('# first\ninclude "a"; .', "not valid jq"),
        (".models.qwen3-8b", "at line 1.*needs brackets"),
        ("models.qwen3", "starts with a dot"),
        (".models | (", "not valid jq: it ends too soon"),
        (".models.qwen3.cmd.x", "failed: Cannot index string"),
        ("halt_error\0", "NUL"),
    ],
)
def test_refusals(ask, query, message):
    with pytest.raises(SourcebookError, match=message):
        ask(query)
    assert ask(".models | length") == "2"


def test_a_cancelled_query_stops(application):
    cancelled = threading.Event()
    threading.Timer(0.1, cancelled.set).start()
    with pytest.raises(SourcebookError, match="stopped before it finished"):
        application(MODELS, cancelled=cancelled)("def f: f; f")


NAMES = st.sampled_from(["a", "B", "é", "a-b", "", "and", "keys", "e1", "__loc__", "😀", "\uffee", "a]"])
STEPS = st.tuples(st.sampled_from([".{}", '."{}"', '["{}"]', '.["{}"]']), NAMES).map(
    lambda s: s[0].format(s[1])
)


@settings(max_examples=400)
@given(
    value=st.recursive(
        st.sampled_from([None, 0, 1, False, "", "a", []]), lambda inner: st.dictionaries(NAMES, inner)
    ),
    query=st.builds(
        "{}{}".format, st.lists(STEPS, max_size=3).map("".join), st.sampled_from(["", " | keys"])
    ),
)
def test_plain_paths_agree_with_jq(value, query):
    if (results := follow_path(query, value)) is not None:
        assert results == jq.compile(query).input_text(json.dumps(value)).all()
