"""How a look-up tells its caller of work ahead, so that the caller can bound it."""

from collections.abc import Callable

Spend = Callable[[int], None]
"""Told the cost of each step, as bytes to scan. It may raise `Exhausted`."""

PARSE_COST = 100
"""Of each byte parsed."""
STEP_COST = 2000
"""Of handling one stretch, however small."""


class Exhausted(Exception):
    """A look-up has used up its allowance. It yields what it has found before passing this on."""


def free(cost: int) -> None:
    """The `Spend` of a caller with no limits."""
