import base64
import re
import string
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcebook_service.settings.live import LiveConfig

PLANTED = Path(__file__).with_name("planted.yaml").read_text()


@pytest.fixture(scope="module")
def planted(application):
    return application(PLANTED)


def test_no_planted_secret_is_shown(planted):
    assert len(set(re.findall(r"zq\d+", PLANTED))) > 100
    assert "zq" not in planted()


def test_every_look_alike_survives(planted):
    look_alikes = set(re.findall(r"keep[\w.-]*", PLANTED.partition("\n")[2]))
    shown = planted()
    assert len(look_alikes) > 60
    assert [word for word in look_alikes if word not in shown] == []


def test_encodings_recover_nothing(planted):
    decoded = base64.b64decode(yaml.safe_load(planted("tojson | @base64"))).decode()
    assert "keep-ci" in decoded and "zq" not in decoded
    assert planted('tojson | explode | indices("zq" | explode)') == "[]"
    assert planted('[paths | tostring | select(test("zq"))]') == "[]"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("cmd: run --api-key abc --port 80", "cmd: run --api-key [REDACTED] --port 80"),
        ("cmd: run --use-token --port 80", "cmd: run --use-token --port 80"),
        ("cmd: TOKEN=abc serve now", "cmd: TOKEN=[REDACTED] serve now"),
        ("cmd: cd /x; TOKEN=abc serve", "cmd: cd /x; TOKEN=[REDACTED] serve"),
        ("dsn: A=1; Password=a b;Server=db", "dsn: A=1; Password=[REDACTED];Server=db"),
        ("url: https://u:p@h/x?token=a&n=1", "url: https://u:[REDACTED]@h/x?token=[REDACTED]&n=1"),
        ("pin: 1234\ncopy: 1234\nport: 12345", "pin: '[REDACTED]'\ncopy: '[REDACTED]'\nport: 12345"),
        ("pin: 4\nworkers: 4\nled_pin: GPIO14", "pin: 4\nworkers: 4\nled_pin: GPIO14"),
        ("token_refresh: 1h30m\nkey: ctrl+q", "token_refresh: 1h30m\nkey: ctrl+q"),
        ("password: postgres\nimage: postgres:16", "password: '[REDACTED]'\nimage: postgres:16"),
        ("password: ''\ntoken: null\nauth: true", "password: ''\ntoken: null\nauth: true"),
        ("auth: basic\nbuffer_tokens: 512", "auth: basic\nbuffer_tokens: 512"),
        ("sort:\n  key: name\nname: x", "sort:\n  key: '[REDACTED]'\nname: x"),
        ("key: &a word\nb: *a\nc: word", "key: '[REDACTED]'\nb: '[REDACTED]'\nc: word"),
        ("routing_key: 0f1e2d3c4b5a69788796a5b4c3d2e1f0", "routing_key: '[REDACTED]'"),
        ("note: ghp_" + "a1Zk9q" * 6, "note: '[REDACTED]'"),
        ("note: use AKIA" + "Q7ZK4XWM" * 2 + " here", "note: use [REDACTED] here"),
        ("macros: {secret: ab}\nnote: x${secret}y", "macros:\n  secret: '[REDACTED]'\nnote: x[REDACTED]y"),
        (
            "macros: {a: x, b: y, c: '${a}${b}'}\ntoken: ${c}",
            "macros:\n  a: '[REDACTED]'\n  b: '[REDACTED]'\n  c: '[REDACTED]'\ntoken: '[REDACTED]'",
        ),
    ],
)
def test_only_the_secret_is_replaced(application, written, shown):
    assert application(written)().replace('""', "''") == shown


def test_a_private_key_under_a_harmless_name(application):
    label = "RSA PRIVATE" + " KEY-----"
    shown = application(f"pem: |\n  -----BEGIN {label}\n  zq1\n  zq2\n  -----END {label}\n")()
    assert "zq" not in shown and "BEGIN" in shown


def test_the_environment_in_sourcebook_s_own_settings(configured, asking, monkeypatch):
    for name, value in {"FIRST": "zq1", "MODEL_TOKEN": "zq2", "REGION": "north"}.items():
        monkeypatch.setenv(name, value)
    live = configured("""
        apiKeys: ["${key}"]
        macros: {key: "${env.FIRST}"}
        helpagent: {url: "http://localhost/${env.MODEL_TOKEN}", model: "${env.REGION}-${key}"}
    """)
    assert (live.settings.api_keys, live.settings.helpagent.model) == (("zq1",), "north-zq1")
    assert "zq" not in asking(live)()
    assert asking(live)(".helpagent.model") == "north-[REDACTED]"


def test_a_secret_variable_that_the_host_expanded(asking, monkeypatch):
    monkeypatch.setenv("KETTLE_TOKEN", "correct horse")
    live = LiveConfig(None, app_config=lambda: {"note": "uses correct horse daily"})
    assert asking(live)() == "note: uses [REDACTED] daily"


@settings(max_examples=150)
@given(
    name=st.sampled_from(["password", "api-key", "HF_TOKEN", "clientSecret"]),
    tail=st.text(string.ascii_letters + string.digits + "!#%*+,-./:=?@^_~é", max_size=12),
    shape=st.sampled_from(
        [
            "run --{name} {secret} --next",
            "run --{name}={secret}\n--next",
            "run --{name} \\\n  '{secret} {secret}'",
            'sh -c "run --{name} \\"{secret}\\""',
            "{name}={secret}",
            "{name}: {secret}",
            '{{"{name}": "{secret}"}}',
            "a=1;{name}={secret};b=2",
            "https://host/?{name}={secret}&b=2",
            "postgres://user:{secret}@host/db",
        ]
    ),
)
def test_a_secret_of_any_spelling_is_hidden_whole(asking, name, tail, shape):
    value = {"setting": shape.format(name=name, secret=f"zq{tail}qz")}
    shown = asking(LiveConfig(None, app_config=lambda: value))()
    assert "zq" not in shown and "qz" not in shown
