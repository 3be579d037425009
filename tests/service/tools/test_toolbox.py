import asyncio
import json
import subprocess
import sys
import threading
import time
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

import pytest

from sourcebook_indexer.library.projects import Projects
from sourcebook_service.service import Service
from sourcebook_service.tools.threads import WAIT_SECONDS
from sourcebook_service.tools.tool import Arguments, Result, Tool
from sourcebook_service.tools.toolbox import MAX_CALLS, Toolbox
from tests.support import sourcebook


@pytest.fixture(scope="module")
def two_versions(make_bundle):
    files = {"README.md": "# Tea\n", "pot.go": "package pot\n\nfunc Tea() {}\n"}
    return [make_bundle(files, version=version) for version in "12"]


def test_the_tool_list_is_small_and_plain(two_versions):
    tools = [listing.definition for listing in Service(two_versions).toolbox.listings(on_mcp=True)]
    assert len(json.dumps(tools, separators=(",", ":")).encode()) < 9000
    for tool in tools:
        assert tool["annotations"]["readOnlyHint"]
        assert tool["annotations"].get("idempotentHint", False) == (tool["name"] != "sys__now")
        assert set(tool["inputSchema"]) <= {"type", "properties", "required"}
        for argument in tool["inputSchema"]["properties"].values():
            assert {"type", "description"} <= set(argument) <= {"type", "description", "default"}


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("docs__get_doc", {"id": "coffee"}),
        ("docs__search_docs", {"query": "coffee"}),
        ("docs__get_config_schema", {}),
        ("code__grep", {"pattern": "coffee"}),
        ("code__read", {"path": "coffee.py"}),
        ("code__symbols", {"name": "coffee"}),
    ],
)
async def test_with_several_bundles_an_error_names_its_version(two_versions, tool, arguments):
    toolbox = Service(two_versions).toolbox
    for project, label in (("", "teapot@2"), ("teapot@1", "teapot@1")):
        reply = await toolbox.call(tool, arguments | {"project": project})
        assert reply.text.startswith("Error:")
        assert reply.text.count(label) == 1


def test_after_the_warm_up_no_first_call_imports_our_code(two_versions):
    script = """
import asyncio, sys
from sourcebook_service.service import Service
service = Service(sys.argv[1:])
service.warm_up()
before = set(sys.modules)
for tool, name in (("docs__search_docs", "query"), ("code__grep", "pattern"), ("code__symbols", "name")):
    assert not asyncio.run(service.toolbox.call(tool, {name: "Tea"})).is_error
print(*(name for name in sys.modules.keys() - before if name.startswith("sourcebook")))
"""
    assert subprocess.check_output([sys.executable, "-c", script, *two_versions], text=True).split() == []


@pytest.mark.anyio
async def test_long_calls_are_bounded_and_stop_with_their_callers():
    stopped = threading.Event()

    def wait(context, arguments):
        context.cancelled.wait()
        stopped.set()
        return Result()

    tool = Tool(name="tea__wait", description="", arguments=Arguments, run=wait, render=str)
    toolbox = Toolbox([tool], lambda: Projects([]))
    calls = [asyncio.create_task(toolbox.call("tea__wait", {})) for _ in range(MAX_CALLS)]
    await asyncio.sleep(0.1)
    assert "Try again shortly" in (await toolbox.call("tea__wait", {})).text
    for call in calls:
        call.cancel()
    assert await asyncio.to_thread(stopped.wait, 10)


@pytest.mark.anyio
async def test_no_result_is_lost_when_a_call_ends_as_the_loop_stops_waiting():
    toolbox = Toolbox([], lambda: Projects([]))

    def work(number, context):
        time.sleep(WAIT_SECONDS * number / 40)
        return 1 / (number % 7)

    async def outcome(number):
        with suppress(ZeroDivisionError):
            return await asyncio.wait_for(toolbox.run("tea", partial(work, number)), 10)

    expected = [1 / (number % 7) if number % 7 else None for number in range(60)]
    assert [await outcome(number) for number in range(60)] == expected
    assert await asyncio.gather(*map(outcome, range(60))) == expected


def test_now_gives_one_moment_in_each_form():
    now = json.loads(sourcebook("now", "Asia/Kolkata", "--json", env={"TZ": "JST-9"}).stdout)
    moments = [datetime.fromisoformat(now[field]) for field in ("utc", "local", "in_timezone")]
    assert {moment.timestamp() for moment in moments} == {now["unix"]}
    assert [moment.utcoffset() for moment in moments] == [timedelta(hours=hours) for hours in (0, 9, 5.5)]


@pytest.mark.parametrize("zone", ["europe/pari", "Europe", "../etc/passwd", "/Europe/Paris", "a\0b"])
def test_an_unknown_zone_is_explained(own_server, zone):
    reply = own_server.call("sys__now", timezone=zone)
    assert reply.startswith("Error: no IANA time zone")
    assert "Europe/" in reply
