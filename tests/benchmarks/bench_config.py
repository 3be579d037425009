"""`config__get_config` over HTTP, beside the `jq` program reading the same redacted data."""

import json
import statistics
import subprocess
import time

import yaml

from tests.benchmarks.harness import WORK, Connection, Row, elapsed_ms, program
from tests.support import serving

QUERIES = {
    "whole configuration": ".",
    "plain path": '.models["gpt-oss-120b"].ttl',
    "jq program": ".models | to_entries | map({id: .key, ttl: .value.ttl})",
}
RUNS = 100
PAUSES = {"": 0.02, ", back to back": 0}
"""An agent's calls come at least a model's turn apart. Without a pause, each also waits for a fork."""


def typical_ms(pause, work, *arguments, **options):
    times = []
    for _ in range(RUNS):
        time.sleep(pause)
        times.append(elapsed_ms(work, *arguments, **options))
    return statistics.median(times)


def run(corpora):
    jq = program("jq")
    version = subprocess.run([jq, "--version"], capture_output=True, text=True).stdout.strip()
    bundle = corpora.bundle("llama-swap")
    config, data = WORK / "config.yaml", WORK / "redacted.json"
    config.write_text(f"appConfig: {corpora.tree('llama-swap') / 'config.example.yaml'}\n")
    with serving("--index", bundle, "--config", config) as server:
        connection = Connection(server.url)
        data.write_text(json.dumps(yaml.safe_load(connection.call("config__get_config"))))
        for name, query in QUERIES.items():
            command = [jq, query, data]
            answer = yaml.safe_load(connection.call("config__get_config", query=query))
            assert answer == json.loads(subprocess.check_output(command))
            for manner, pause in PAUSES.items():
                ours = typical_ms(pause, connection.call, "config__get_config", query=query)
                theirs = typical_ms(pause, subprocess.check_output, command)
                yield Row(f"config__get_config, {name}{manner}", ours, version, theirs)
