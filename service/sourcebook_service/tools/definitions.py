"""Looking up a definition within an allowance. Every docs search imports this module, so it stays light."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.code.symbols.effort import Exhausted
from sourcebook_indexer.code.symbols.model import Definition, Name
from sourcebook_service.tools.tool import Context

TIME_LIMIT_SECONDS = 5.0
EVENT_LOOP_COST = 2_000_000
"""A few milliseconds of work."""
SEARCH_COST = 8_000_000
DEFINITIONS_IN_SEARCH = 3
LOOKS_LIKE_CODE = re.compile(r"[_`]|\w[A-Z]|\w(?:\.|::)\w|\(\)")
FILE_NAME = re.compile(r"\.(?:py|js|ts|go|rs|md|txt|ini|cfg|toml|ya?ml)$")


class Allowance:
    """Moves a look-up off the event loop once it proves long, and ends it at a cost or a time."""

    def __init__(self, context: Context, cost: float = float("inf")) -> None:
        self._context = context
        self._cost = cost
        self._spent = 0
        self._deadline = time.monotonic() + (TIME_LIMIT_SECONDS if context.capped else float("inf"))

    def __call__(self, cost: int) -> None:
        self._spent += cost
        if self._spent > self._cost:
            raise Exhausted
        if self._spent > EVENT_LOOP_COST:
            self._context.leave_event_loop()
            cancelled = self._context.cancelled
            if time.monotonic() > self._deadline or (cancelled and cancelled.is_set()):
                raise Exhausted


def definitions_for_query(
    context: Context, bundle: Bundle, query: str, *, any_word: bool = False
) -> list[Definition]:
    """For a docs search. Only a query that looks like code is looked up, unless `any_word`, and briefly."""
    if (
        not (any_word or LOOKS_LIKE_CODE.search(query))
        or FILE_NAME.search(query)
        or not (name := Name.read(query))
    ):
        return []
    from sourcebook_indexer.code.symbols.lookup import find_definitions

    snapshot = bundle.snapshot.without(context.private_files)
    found = find_definitions(
        snapshot, name, project=bundle.manifest.name, spend=Allowance(context, SEARCH_COST)
    )
    definitions: list[Definition] = []
    take(found, DEFINITIONS_IN_SEARCH, definitions)
    return [definition for definition in definitions if not definition.declaration] or definitions[:1]


def take(found: Iterator[Definition], count: int, taken: list[Definition]) -> bool:
    """Adds up to `count` to `taken`. False if the look-up was cut short."""
    with suppress(Exhausted):
        for definition in islice(found, count):
            taken.append(definition)
        return True
    return False
