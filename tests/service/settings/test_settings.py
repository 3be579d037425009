import json
import re

import jsonschema
import msgspec
import pytest
import yaml

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service.settings.live import LiveConfig
from sourcebook_service.settings.model import Settings
from tests.support import REPOSITORY, needs_symlinks

MANUAL = REPOSITORY / "corpus"
PROTECTED = "rateLimit: 600\nmacros:\n  spare: spare-key\napiKeys:\n  - old-key\n"


def rewrite(live, text):
    live.path.write_text(text)
    live.refresh()
    return live.settings


def defaults_of(schema):
    return {
        name: key.get("default") if "default" in key else defaults_of(key)
        for name, key in schema["properties"].items()
    }


def test_the_example_the_schema_and_the_manual_agree_with_the_code(asking):
    schema = json.loads((MANUAL / "config-schema.json").read_text())
    example = yaml.safe_load((MANUAL / "config.example.yaml").read_text())
    defaults = json.loads(msgspec.json.encode(Settings()))
    assert example == defaults_of(schema) == defaults == yaml.safe_load(asking(LiveConfig(None))())
    jsonschema.validate(example, schema)
    assert LiveConfig(MANUAL / "config.example.yaml").settings == Settings()
    page = (MANUAL / "configuration.md").read_text()
    for name in [*defaults.keys() - {"helpagent"}, *(f"helpagent.{key}" for key in defaults["helpagent"])]:
        assert f"`{name}`" in page


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("apikeys: [zq]", 'unknown key "apikeys". Did you mean one of: apiKeys'),
        ("helpagent: {disabled: true}", 'unknown key "helpagent.disabled". Did you mean one of: disable'),
        ("disable: true", "Did you mean one of: helpagent.disable"),
        ("rateLimit: 1\nzq-123: x", "unknown key number 2. The keys are: apiKeys"),
        ("apiKeys:", "apiKeys has no value"),
        ("apiKeys: zq", "apiKeys must be a list"),
        ("apiKeys: [zq, '']", r"apiKeys\[1\] must be a key"),
        ("apiKeys: [' ']", r"apiKeys\[0\] must be a key"),
        ("apiKeys:\n  -\n", r"apiKeys\[0\] must be text"),
        ("apiKeys: [{zq: 1}]", r"apiKeys\[0\] must be text"),
        ("apiKeys: [!zq ]", "Quote text that starts with !"),
        ("apiKeys: ['zq${env.NOT_SET_HERE}']", "NOT_SET_HERE, which is not set"),
        ("apiKeys: ['${env.EMPTY}']", "not empty"),
        ("apiKeys: ['${zq}']", "placeholder that nothing defines"),
        ("apiKeys: [${env.EMPTY}]", "in quotes"),
        ("apiKeys: [zq]\napiKeys: []", "line 2 has a key that its mapping already has"),
        ("apiKeys: [zq]\n---\nrateLimit: 1", "one YAML mapping"),
        ("helpagent: {disable: zq}", "helpagent.disable must be true or false"),
        ("helpagent: {url: 'localhost:1/zq'}", "helpagent.url must be an address"),
        ("helpagent: zq", "helpagent must be a mapping"),
        ("macros: {zq: [1]}", "must be text"),
        ("rateLimit: -1", "rateLimit must be a whole number"),
        ("rateLimit: 60/min", "rateLimit must be a whole number"),
        ("allowedHosts: [https://a.example]", "such as docs.example.com"),
        ("allowedOrigins: [a.example]", "such as https://app.example.com"),
        ("appConfig: absent.yaml", "cannot use its appConfig: .*Check the path"),
    ],
)
def test_a_mistake_is_fatal_at_start_and_quotes_no_value(configured, monkeypatch, text, message):
    monkeypatch.setenv("EMPTY", "")
    with pytest.raises(SourcebookError, match=message) as caught:
        configured(text)
    assert "zq" not in str(caught.value).partition("settings.yaml")[2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(configured, encoding):
    text = "# thé\r\napiKeys: [0123, 1e3, true]\r\nhelpagent:\r\n  disable: Yes\r\n"
    text += "allowedHosts:\r\nrateLimit: '5'"
    settings = configured(text.encode(encoding)).settings
    assert (settings.api_keys, settings.helpagent.disable, settings.rate_limit) == (
        ("0123", "1e3", "true"),
        True,
        5,
    )


@pytest.mark.parametrize(
    "text",
    [
        PROTECTED,
        "rateLimit: 5\napiKeys:\n  - new-key\n  - 'quoted-key'\n  - ${env.KEY}\n  - 123456\n",
        "apiKeys: [new-key, other-key]\r\n",
        "apiKeys:\n  - >-\n    folded-key\n",
        "apiKeys: ['${key}']\nmacros:\n  key: macro-key\n",
    ],
)
def test_no_start_of_a_file_opens_the_service_or_admits_part_of_a_key(configured, monkeypatch, text):
    monkeypatch.setenv("KEY", "variable-key")
    whole_keys = {"old-key", *configured(text).settings.api_keys}
    live = configured(PROTECTED)
    for length in range(len(text) + 1):
        rewrite(live, PROTECTED)
        keys = rewrite(live, text[:length]).api_keys
        assert keys and set(keys) <= whole_keys, text[:length]
    assert live.settings == configured(text).settings


def test_no_start_of_a_file_turns_help_back_on(configured):
    text = "# Ours\nrateLimit: 600\nhelpagent:\n  disable: true\n"
    live = configured(text)
    assert all(rewrite(live, text[:length]) == configured(text).settings for length in range(len(text)))
    assert not rewrite(live, text.replace("true", "false")).helpagent.disable


def test_keys_can_be_removed_on_purpose(configured, caplog):
    live = configured(PROTECTED)
    assert rewrite(live, "rateLimit: 1\n").api_keys == ("old-key",)
    live.refresh()
    assert len(re.findall(r"write `apiKeys: \[\]`", caplog.text)) == 1
    assert rewrite(live, "apiKeys: []").api_keys == ()
    assert rewrite(live, "rateLimit: 1\n").rate_limit == 1


@needs_symlinks
def test_a_file_that_is_deleted_replaced_or_swapped(configured, tmp_path):
    live = configured(PROTECTED)
    live.path.unlink()
    live.refresh()
    assert live.settings.api_keys == ("old-key",)
    for key in ("first", "second"):
        (tmp_path / key).write_text(f"apiKeys: [{key}]\n")
        (tmp_path / "link").symlink_to(tmp_path / key)
        (tmp_path / "link").replace(live.path)
        live.refresh()
        assert live.settings.api_keys == (key,)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("", {"has_gateway": True, "loopback": False}),
        ("allowedHosts: [docs.example]\n", {"has_gateway": True}),
        ("helpagent: {url: http://localhost/v1}\n", {"loopback": False}),
        ("helpagent: {url: http://localhost/v1}\nallowedHosts: ['*']\n", {}),
    ],
)
def test_the_owner_s_credentials_are_not_offered_to_strangers(configured, text, options):
    with pytest.raises(SourcebookError, match="Set apiKeys"):
        configured(f"{text}apiKeys: []\n", public=True, **options)
    live = configured(f"{text}apiKeys: [key]\n", **options)
    assert rewrite(live, f"{text}apiKeys: []\n").api_keys == ("key",)


def test_a_gateway_beyond_loopback_needs_a_file():
    with pytest.raises(SourcebookError, match="Set apiKeys"):
        LiveConfig(None, has_gateway=True, loopback=False)


def test_a_change_that_waits_for_its_app_config_is_taken_up(configured, caplog):
    live = configured("apiKeys: [old]\n")
    assert rewrite(live, "apiKeys: [new]\nappConfig: app.yaml\n").api_keys == ("old",)
    live.refresh()
    assert caplog.text.count("cannot use its appConfig") == 1
    live.path.with_name("app.yaml").write_text("ttl: 1")
    live.refresh()
    assert live.settings.api_keys == ("new",)
