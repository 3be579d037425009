"""What `config__get_config` makes of files and of a host's objects."""

import dataclasses
import datetime
import enum
import json
import re
from contextlib import ExitStack
from pathlib import PurePosixPath

import pydantic
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcebook_indexer import open_bundle
from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service.appconfig.yaml_writer import write_yaml
from sourcebook_service.settings.live import LiveConfig
from sourcebook_service.settings.yaml_reader import read_yaml

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))
ALIAS_TOWER = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(100))


def macro_bomb(seed):
    return f"macros:\n  m0: '{seed}'\n" + "".join(f"  m{n + 1}: {f'${{m{n}}}' * 9}\n" for n in range(25))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.yaml",
            "day: 2025-03-09\nat: 2025-03-09T10:00:00Z",
            {"day": "2025-03-09", "at": "2025-03-09T10:00:00Z"},
        ),
        (
            "a.yaml",
            "on: push\nports: [22:22]\nmode: 0755",
            {"on": "push", "ports": ["22:22"], "mode": "0755"},
        ),
        ("a.yaml", "1: a\n'1': b\n1.10: c\ntrue: d", {"1": "a", "1 (2)": "b", "1.10": "c", "true": "d"}),
        (
            "a.yaml",
            "id: 12345678901234567890123\nx: 1.0\ny: .inf",
            {"id": 12345678901234567890123, "x": 1.0, "y": ".inf"},
        ),
        ("a.yaml", "a: &a {x: 1, y: 1}\nb: {y: 2, <<: *a}", {"a": {"x": 1, "y": 1}, "b": {"x": 1, "y": 2}}),
        ("a.yaml", "a: !include b.yaml\nb: !!str 1", {"a": "!include b.yaml", "b": "1"}),
        ("a.yaml", "---\na: 1\n---\nb: 2\n---\n", [{"a": 1}, {"b": 2}]),
        ("a.yml", "tea: thé\r\n".encode("utf-16"), {"tea": "thé"}),
        ("a.json", '\ufeff{"a": "//x", // note\r\n\t"b": [1e30,], /* c */}', {"a": "//x", "b": [1e30]}),
        ("a.toml", "day = 2025-03-09\n[a.b]\nc = 1", {"day": "2025-03-09", "a": {"b": {"c": 1}}}),
    ],
)
@pytest.mark.parametrize("query", [".", ". | ."])
def test_values_come_through(application, name, content, expected, query):
    shown = yaml.safe_load(application(content, name)(query))
    assert json.dumps(shown) == json.dumps(expected)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yaml", 'a: 1\npassword: "zq\n', "not valid YAML at line 3"),
        ("a.yaml", "a:\n\tpassword: zq", "spaces, not tabs"),
        ("a.yaml", "a: 1\nb:\xa0zq\nc: 2", "non-breaking spaces"),
        ("a.yaml", "password: *zq", "line 1 has an alias"),
        ("a.yaml", "password: zq\x01", "control characters"),
        ("a.yaml", "zq: 1\nzq: 2", "line 2 has a key that its mapping already has"),
        ("a.yaml", "a: &a [*a]", "line 1 has an alias"),
        ("a.yaml", "a: {<<: zq}", "not a mapping"),
        ("a.yaml", "", "no settings"),
        (".env", "A=1\nB=zq", "no settings"),
        ("a.json", '{"a":\n zq}', "not valid JSON at line 2"),
        ("a.toml", "[zq]\n[zq]\n", "not valid TOML at line 2"),
        ("a.yaml", "macros: {a: '${b}', b: 'x${a}'}", "in a circle"),
        pytest.param("a.yaml", ALIAS_BOMB, "200,000 values", id="aliases"),
        pytest.param("a.yaml", ALIAS_TOWER, "64 levels", id="depth through aliases"),
        pytest.param("a.yaml", macro_bomb("x" * 100), "8,000,000 characters", id="macros"),
        pytest.param("a.yaml", macro_bomb(""), "200,000 values", id="empty macros"),
        pytest.param("a.yaml", "[" * 100_000, "64 levels", id="deep YAML"),
        pytest.param("a.json", "[" * 100_000, "64 levels", id="deep JSON"),
        pytest.param("a.toml", "a." * 100_000 + "a = 1", "64 levels", id="deep TOML"),
        pytest.param("a.yaml", "#" * 3_000_000, "larger than 2 MiB", id="large"),
    ],
)
def test_a_bad_file_is_explained_without_quoting_it(application, name, content, message):
    with pytest.raises(SourcebookError, match=message) as caught:
        application(content, name)()
    assert "zq" not in str(caught.value).rpartition("appConfig")[2]


def test_the_nearest_macros_win(application, monkeypatch):
    monkeypatch.setenv("MODELS", "/ours")
    ask = application("""
        macros: {size: 4096, flags: "-c ${size}", folder: "${env.MODELS}", extra: -a}
        models:
          small: {cmd: "${flags} ${folder} ${PORT}", size: "${size}"}
          big:
            macros: {size: 8192, extra: "${extra} -b"}
            cmd: ${flags} ${extra}
            ${size}k: true
    """)
    models = yaml.safe_load(ask(".models"))
    assert models["small"] == {"cmd": "-c 4096 ${env.MODELS} ${PORT}", "size": 4096}
    assert (models["big"]["cmd"], models["big"]["8192k"]) == ("-c 8192 -a -b", True)


def test_a_command_s_comments_are_not_expanded(application):
    ask = application('macros: {run: "serve\\n--fast"}\ncmd: "# ${run} is a macro\\n${run}"')
    assert yaml.safe_load(ask(".cmd")) == "# ${run} is a macro\nserve\n--fast"


def test_an_edit_shows_at_once(configured, asking, tmp_path):
    path = tmp_path / "app.yaml"
    path.write_text("ttl: 1")
    ask = asking(configured(f"appConfig: {path}"))
    assert ask(".ttl") == "1"
    path.write_text("ttl: 2")
    assert ask(".ttl") == "2"


def schema_bundle(make_bundle, name, port):
    schema = {
        "properties": {
            "port": {"default": port},
            "log": {"properties": {"level": {"default": "info"}, "parent": {"$ref": "#/properties/log"}}},
            "tls": {"required": ["file"], "properties": {"strict": {"default": True}}},
            "store": {
                "oneOf": [{"properties": {"a": {"default": 1}}}, {"properties": {"b": {"default": 2}}}]
            },
            "cache": {"anyOf": [{"properties": {"size": {"default": 9}}}, {"type": "null"}]},
            "models": {"additionalProperties": {"properties": {"ttl": {"default": -1}}}},
            "password": {"default": "zq"},
        }
    }
    return open_bundle(
        make_bundle({"README.md": "# Tea", "config-schema.json": json.dumps(schema)}, name=name)
    )


def test_defaults_come_from_the_one_schema_that_fits(application, make_bundle):
    first, second = schema_bundle(make_bundle, "first", 80), schema_bundle(make_bundle, "second", 81)
    assert yaml.safe_load(application("models: {a: {}}", bundles=[first])()) == {
        "models": {"a": {}},
        "port": 80,
        "log": {"level": "info"},
        "cache": {"size": 9},
        "password": "[REDACTED]",
    }
    assert application("models: {}", bundles=[first, second])() == "models: {}"
    assert application("unrelated: 1", bundles=[first])() == "unrelated: 1"


def test_a_host_s_objects(asking):
    class Client:
        def __repr__(self):
            return "Client(zq)"

    @dataclasses.dataclass
    class Options:
        level: enum.Enum
        more: dict

    more = {
        1: PurePosixPath("/tea"),
        (1, 2): {"b", "a"},
        None: datetime.date(2025, 3, 9),
        "c": [Client(), b"zq"],
    }
    options = Options(enum.Enum("Level", {"LOUD": "loud"}).LOUD, more)
    assert yaml.safe_load(asking(LiveConfig(None, app_config=lambda: options))()) == {
        "level": "loud",
        "more": {"1": "/tea", "[1,2]": ["a", "b"], "null": "2025-03-09", "c": ["<Client>", "[REDACTED]"]},
    }


def test_a_host_s_pydantic_model(asking, recwarn):
    class Options(pydantic.BaseModel, arbitrary_types_allowed=True):
        database: pydantic.PostgresDsn = pydantic.PostgresDsn("postgres://app:zq@db/app")
        word: pydantic.SecretStr = pydantic.SecretStr("zq")
        raw: bytes = b"zq"
        openai: str = pydantic.Field("zq", alias="OPENAI_API_KEY")
        api_key: str = pydantic.Field("zq-2", alias="MAPS")
        password: int = "zq, of the wrong type"
        pattern: re.Pattern = re.compile("a+")
        pool: ExitStack = pydantic.Field(default_factory=ExitStack)

    assert yaml.safe_load(asking(LiveConfig(None, app_config=Options))()) == {
        "database": "postgres://app:[REDACTED]@db/app",
        **dict.fromkeys(["word", "raw", "OPENAI_API_KEY", "MAPS", "password"], "[REDACTED]"),
        "pattern": "a+",
        "pool": "<ExitStack>",
    }
    assert not [warning for warning in recwarn if "zq" in str(warning.message)]


def test_a_host_s_failure_is_logged_without_its_message(asking, caplog):
    with pytest.raises(SourcebookError, match="raised KeyError") as caught:
        asking(LiveConfig(None, app_config=lambda: {}["zq"]))()
    assert "test_sources.py" in caplog.text
    assert "zq" not in caplog.text + str(caught.value)


def test_a_host_s_circular_value_is_refused(asking):
    circle = {}
    circle["self"] = circle
    with pytest.raises(SourcebookError, match="64 levels"):
        asking(LiveConfig(None, app_config=lambda: circle))()


TEXTS = st.text(max_size=8) | st.text("0123456789.:_-+exobnuly~<= \n", max_size=6)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=8)


@settings(max_examples=200)
@given(VALUES)
def test_yaml_reads_back_in_both_versions(value):
    text = write_yaml(value)
    assert yaml.safe_load(text) == read_yaml(text) == value
