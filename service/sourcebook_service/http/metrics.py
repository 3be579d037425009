"""Prometheus figures for tool calls."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
BUCKETS = (0.0005, 0.002, 0.01, 0.05, 0.25, 1, 5, 30)
MAX_TOOL_LABELS = 200
"""An upstream server can invent tools without end; those past this count as `other`."""


class Metrics:
    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()
        self._calls = Counter("sourcebook_calls", "Tool calls", ["tool"], registry=registry)
        self._errors = Counter(
            "sourcebook_errors", "Calls that could not answer", ["tool"], registry=registry
        )
        self._seconds = Histogram(
            "sourcebook_call_seconds", "Time to answer", ["tool"], registry=registry, buckets=BUCKETS
        )
        self._series: dict[str, tuple[Counter, Counter, Histogram]] = {}

    def observe(self, tool: str, seconds: float, failed: bool) -> None:
        if tool not in self._series:
            tool = tool if len(self._series) < MAX_TOOL_LABELS else "other"
            self._series[tool] = (
                self._calls.labels(tool),
                self._errors.labels(tool),
                self._seconds.labels(tool),
            )
        calls, errors, latency = self._series[tool]
        calls.inc()
        latency.observe(seconds)
        if failed:
            errors.inc()

    def exposition(self) -> bytes:
        """This process's figures, or the sum over all workers."""
        if SHARED_FOLDER_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)
