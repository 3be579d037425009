"""What `--config` can set, and the checks on it. `corpus/config-schema.json` describes the same keys."""

import os
import re
from typing import Annotated, Any

import msgspec

from sourcebook_indexer.base.errors import SourcebookError, did_you_mean
from sourcebook_service.settings.addresses import host_pattern, normal_origin
from sourcebook_service.settings.macros import ENVIRONMENT_PREFIX, PLACEHOLDER, expand
from sourcebook_service.settings.values import Value

_EXPECTED = {
    "array": "a list",
    "bool": "true or false",
    "int": "a whole number, 0 or more",
    "object": "a mapping",
    "str": "text",
}
_YAML_1_1_BOOLEANS = {"yes": True, "on": True, "no": False, "off": False}


class HelpAgent(msgspec.Struct, frozen=True, rename="camel"):
    disable: bool = False
    url: str = ""
    model: str = ""
    api_key: str = ""
    context_tokens: int = 4096
    """The model's context size. The default is Ollama's on most machines."""


class Settings(msgspec.Struct, frozen=True, rename="camel"):
    api_keys: tuple[str, ...] = ()
    helpagent: HelpAgent = HelpAgent()
    app_config: str = ""
    macros: dict[str, str] = {}
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()
    rate_limit: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] = 0
    """Requests a minute for each key or address; 0 is no limit."""


def read_settings(written: Value) -> Settings:
    """Messages name the setting at fault, never its value."""
    if not isinstance(written, dict | None):
        raise SourcebookError("it must be one YAML mapping, with lines such as `rateLimit: 600`.")
    if written and written.get("apiKeys", ()) is None:
        raise SourcebookError("apiKeys has no value. List the keys, or write `apiKeys: []` for none.")
    fields = _known_fields(expand(written or {}, os.environ), Settings, "")
    try:
        settings = msgspec.convert(fields, Settings, strict=False)
    except msgspec.ValidationError as error:
        found = re.fullmatch(r"Expected `(\w+)`.* - at `\$\.(.*)`", str(error))
        fault = f"{found[2]} must be {_EXPECTED[found[1]]}" if found else "a number is out of range"
        raise SourcebookError(f"{fault}.") from None
    return _checked(settings)


def _known_fields(given: Any, declared: type[msgspec.Struct], prefix: str) -> Any:
    """Without the keys that were left blank, which take their defaults."""
    if not isinstance(given, dict):
        return given
    names = declared.__struct_encode_fields__
    for position, name in enumerate(given, 1):
        if name not in names:
            # A slip of indentation can turn a credential into a key.
            shown = f'"{prefix}{name}"' if re.fullmatch(r"[A-Za-z_. ]{1,20}", name) else f"number {position}"
            nested = [f"helpagent.{field}" for field in HelpAgent.__struct_encode_fields__ if not prefix]
            hint = did_you_mean(name, [*names, *nested]) or f" The keys are: {', '.join(names)}."
            raise SourcebookError(f"unknown key {shown}.{hint}")
    fields = {name: value for name, value in given.items() if value is not None}
    if "disable" in fields:
        fields["disable"] = _YAML_1_1_BOOLEANS.get(str(fields["disable"]).lower(), fields["disable"])
    if "helpagent" in fields:
        fields["helpagent"] = _known_fields(fields["helpagent"], HelpAgent, "helpagent.")
    return fields


def _checked(settings: Settings) -> Settings:
    agent = msgspec.structs.replace(
        settings.helpagent,
        url=_expanded("helpagent.url", settings.helpagent.url),
        model=_expanded("helpagent.model", settings.helpagent.model),
        api_key=_expanded("helpagent.apiKey", settings.helpagent.api_key),
    )
    if agent.url and not re.match(r"https?://[^/\s]", agent.url):
        raise SourcebookError("helpagent.url must be an address such as http://localhost:11434/v1.")
    if not 4096 <= agent.context_tokens <= 10**8:
        raise SourcebookError("helpagent.contextTokens must be from 4096 to 100000000.")
    checks = {
        "api_keys": ("apiKeys", _key, "a key on one line, and not empty"),
        "allowed_hosts": ("allowedHosts", host_pattern, "a name such as docs.example.com or *.example.com"),
        "allowed_origins": ("allowedOrigins", normal_origin, "an origin such as https://app.example.com"),
    }
    lists = {}
    for field, (key, normalise, expected) in checks.items():
        entries = enumerate(getattr(settings, field))
        lists[field] = tuple(normalise(_expanded(f"{key}[{index}]", entry)) for index, entry in entries)
        if "" in lists[field]:
            raise SourcebookError(f"{key}[{lists[field].index('')}] must be {expected}.")
    app_config = _expanded("appConfig", settings.app_config)
    return msgspec.structs.replace(settings, helpagent=agent, app_config=app_config, **lists)


def _key(text: str) -> str:
    return text if text.isprintable() else ""


def _expanded(place: str, text: str) -> str:
    if "${" not in text and "\0" not in text:
        return text.strip()
    found = PLACEHOLDER.search(text)
    if found and found[1].startswith(ENVIRONMENT_PREFIX):
        variable = found[1].removeprefix(ENVIRONMENT_PREFIX)
        raise SourcebookError(f"{place} names the environment variable {variable}, which is not set. Set it.")
    raise SourcebookError(
        f"{place} has a placeholder that nothing defines. Add it to macros, or write ${{env.NAME}}."
    )
