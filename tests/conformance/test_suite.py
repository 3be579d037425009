"""The official suite's scenarios that need neither its fixture tools nor a session."""

import re

import pytest

from tests.conformance.peers import HERE, output_of

MODERN = [
    "server-stateless",
    "http-header-validation",
    "caching",
    "tools-list",
    "resources-list",
    "sep-2164-resource-not-found",
    "dns-rebinding-protection",
    "server-sse-multiple-streams",
]
LEGACY = ["server-initialize", "ping", "tools-list", "resources-list"]
RUNS = [
    *((path, "2026-07-28", scenario) for path in ("/api/mcp", "/mcp") for scenario in MODERN),
    *(("/mcp", "2025-11-25", scenario) for scenario in [*LEGACY, "dns-rebinding-protection"]),
    *(("/mcp", "2025-06-18", scenario) for scenario in LEGACY),
]


@pytest.mark.parametrize(("path", "version", "scenario"), RUNS)
def test_scenario(server, path, version, scenario, tmp_path):
    report = output_of(
        *("conformance", "server", "--url", server.url + path, "--spec-version", version),
        *("--scenario", scenario, "--expected-failures", HERE / "baseline.yml", "-o", tmp_path),
    )
    assert re.search(r"Passed: [1-9]", report), report
