"""`config__get_config`: the configuration that is running, without its credentials."""

from typing import TYPE_CHECKING, Annotated

import msgspec

from sourcebook_service.settings.live import LiveConfig
from sourcebook_service.tools.tool import Arguments, Context, Result, Tool

if TYPE_CHECKING:
    from sourcebook_service.appconfig.effective import EffectiveConfig


class ConfigArguments(Arguments, frozen=True, kw_only=True):
    query: Annotated[str, msgspec.Meta(description='jq, like .models | keys or .models["a-b"].ttl')] = ""


class Configuration(Result, kw_only=True):
    yaml: str


class _GetConfig:
    """Loads redaction and jq on the first call, which many servers never get."""

    def __init__(self, live: LiveConfig) -> None:
        self._live = live
        self._config: EffectiveConfig | None = None

    def __call__(self, context: Context, arguments: ConfigArguments) -> Configuration:
        from sourcebook_service.appconfig import effective, query

        self._config = self._config or effective.EffectiveConfig(self._live)
        shown = self._config.current(context.projects.bundles)
        return Configuration(yaml=query.answer(arguments.query, shown, context.cancelled))


def config_tool(live: LiveConfig) -> Tool[ConfigArguments, Configuration]:
    return Tool(
        name="config__get_config",
        description=(
            "The configuration running now, as YAML, with credentials redacted. Call it before advising on "
            "this setup, with a query for the part you need. null means unset, so the default applies."
        ),
        arguments=ConfigArguments,
        run=_GetConfig(live),
        render=lambda configuration: configuration.yaml,
    )
