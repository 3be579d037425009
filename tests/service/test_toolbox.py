import asyncio
import json
import threading
from datetime import datetime, timedelta

import pytest

from sourcebook_indexer.library.projects import Projects
from sourcebook_service.service import Service
from sourcebook_service.tools.tool import Arguments, Result, Tool
from sourcebook_service.tools.toolbox import MAX_HEAVY_CALLS, Toolbox
from tests.support import sourcebook


def test_the_tool_list_is_small_and_plain(make_bundle):
    bundles = [make_bundle({"README.md": "# Tea\n"}, version=version) for version in "12"]
    tools = [listing.definition for listing in Service(bundles).toolbox.listings(on_mcp=True)]
    assert len(json.dumps(tools, separators=(",", ":")).encode()) < 7800
    for tool in tools:
        assert tool["annotations"]["readOnlyHint"]
        assert tool["annotations"].get("idempotentHint", False) == (tool["name"] != "sys__now")
        assert set(tool["inputSchema"]) <= {"type", "properties", "required"}
        for argument in tool["inputSchema"]["properties"].values():
            assert {"type", "description"} <= set(argument) <= {"type", "description", "default"}


@pytest.mark.anyio
async def test_long_calls_are_bounded_and_stop_with_their_callers():
    stopped = threading.Event()

    def wait(context, arguments):
        context.leave_event_loop()
        context.cancelled.wait()
        stopped.set()
        return Result()

    tool = Tool(name="tea__wait", description="", arguments=Arguments, run=wait, render=str)
    toolbox = Toolbox([tool], lambda: Projects([]))
    calls = [asyncio.create_task(toolbox.call("tea__wait", {})) for _ in range(MAX_HEAVY_CALLS)]
    await asyncio.sleep(0.1)
    assert "Try again shortly" in (await toolbox.call("tea__wait", {})).text
    for call in calls:
        call.cancel()
    assert await asyncio.to_thread(stopped.wait, 10)


def test_now_gives_one_moment_in_each_form():
    now = json.loads(sourcebook("now", "Asia/Kolkata", "--json", env={"TZ": "Asia/Tokyo"}).stdout)
    moments = [datetime.fromisoformat(now[field]) for field in ("utc", "local", "in_timezone")]
    assert {moment.timestamp() for moment in moments} == {now["unix"]}
    assert [moment.utcoffset() for moment in moments] == [timedelta(hours=hours) for hours in (0, 9, 5.5)]


@pytest.mark.parametrize("zone", ["europe/pari", "Europe", "../etc/passwd", "/Europe/Paris", "a\0b"])
def test_an_unknown_zone_is_explained(own_server, zone):
    reply = own_server.call("sys__now", timezone=zone)
    assert reply.startswith("Error: no IANA time zone")
    assert "Europe/" in reply
