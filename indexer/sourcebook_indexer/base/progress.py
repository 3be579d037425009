"""How a build reports its advance to whoever runs it."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Takes the stage's label, the units done and the units in all."""


def silent(stage: str, done: int, total: int) -> None:
    """The progress of a build that nobody watches."""
