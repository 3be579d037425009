"""`config__get_config`: the configuration that is running, without its credentials."""

from functools import partial
from typing import Annotated

import msgspec

from sourcebook_service.config.effective import EffectiveConfig
from sourcebook_service.config.live import LiveConfig
from sourcebook_service.config.query import evaluate, follow_path, render
from sourcebook_service.tools.tool import Arguments, Context, Result, Tool

QUICK_RESULT_BYTES = 8_000


class ConfigArguments(Arguments, frozen=True, kw_only=True):
    query: Annotated[str, msgspec.Meta(description='jq, like .models | keys or .models["a-b"].ttl')] = ""


class Configuration(Result, kw_only=True):
    yaml: str


def get_config(config: EffectiveConfig, context: Context, arguments: ConfigArguments) -> Configuration:
    shown = config.current(context)
    query = arguments.query.strip() or "."
    results = follow_path(query, shown.value)
    if results is None:
        context.leave_event_loop()
        results = evaluate(query, shown.json, context.cancelled)
    elif len(msgspec.json.encode(results)) > QUICK_RESULT_BYTES:
        context.leave_event_loop()
    return Configuration(yaml=render(results) or "# The query produced no results.")


def config_tool(live: LiveConfig) -> Tool[ConfigArguments, Configuration]:
    return Tool(
        name="config__get_config",
        description=(
            "The configuration running now, as YAML, with credentials redacted. Call it before advising on "
            "this setup, with a query for the part you need. null means unset, so the default applies."
        ),
        arguments=ConfigArguments,
        run=partial(get_config, EffectiveConfig(live)),
        render=lambda configuration: configuration.yaml,
    )
