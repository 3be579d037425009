"""`sys__now`: the time, which a model cannot know."""

from datetime import UTC, datetime
from typing import Annotated

import msgspec

from sourcebook_indexer.base.errors import SourcebookError, did_you_mean, quoted
from sourcebook_service.tools.tool import Arguments, Command, Context, Result, Tool


class NowArguments(Arguments, frozen=True, kw_only=True):
    timezone: Annotated[str, msgspec.Meta(description="IANA name, such as Europe/Paris", max_length=100)] = ""


class Now(Result, kw_only=True):
    utc: str
    local: str
    unix: int
    timezone: str = ""
    in_timezone: str = ""


def now(context: Context, arguments: NowArguments) -> Now:
    moment = datetime.now(UTC).replace(microsecond=0)
    result = Now(utc=moment.isoformat(), local=moment.astimezone().isoformat(), unix=int(moment.timestamp()))
    if arguments.timezone:
        from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

        try:
            zone = ZoneInfo(arguments.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            hint = did_you_mean(arguments.timezone, available_timezones()) or " Use one such as Europe/Paris."
            raise SourcebookError(f"no IANA time zone {quoted(arguments.timezone)}.{hint}") from None
        result.timezone, result.in_timezone = zone.key, moment.astimezone(zone).isoformat()
    return result


def render(result: Now) -> str:
    named = f"{result.timezone}: {result.in_timezone}\n" if result.timezone else ""
    return f"UTC: {result.utc}\nServer local time: {result.local}\n{named}Unix time: {result.unix}"


NOW = Tool(
    name="sys__now",
    description="The date and time now: UTC, server local, Unix, and in a time zone.",
    arguments=NowArguments,
    run=now,
    render=render,
    command=Command("[TIMEZONE]", "Print the time, also in an IANA TIMEZONE."),
    idempotent=False,
    is_quick=lambda context, arguments: not arguments.timezone,
)
