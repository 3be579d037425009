"""How a build reports its advance to whoever runs it."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Takes the stage's label, the units done and the units in all."""


def silent(stage: str, done: int, total: int) -> None:
    """The progress of a build that nobody watches."""


def each_stage(report: Callable[[str], None]) -> Progress:
    """Progress as a line for each stage, as suits a log."""
    current = ""

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal current
        if stage != current:
            current = stage
            report(f"{stage}…")

    return progress
