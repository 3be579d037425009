"""Looking up a definition within an allowance. A cold docs search imports this module, so it stays light."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.languages.model import Definition, Name
from sourcebook_indexer.symbols.effort import Exhausted
from sourcebook_service.tools.tool import Context

if TYPE_CHECKING:
    from sourcebook_indexer.snapshot.files import Snapshot

MAX_NAME_CHARACTERS = 256
TIME_LIMIT_SECONDS = 5.0
SEARCH_COST = 8_000_000
DEFINITIONS_IN_SEARCH = 3
REMEMBERED_QUERIES = 1000
LOOKS_LIKE_CODE = re.compile(r"[_`]|\w[A-Z]|\w(?:\.|::)\w|\(\)")
FILE_NAME = re.compile(r"\.(?:py|js|ts|go|rs|md|txt|ini|cfg|toml|ya?ml)$")

_answers: "WeakKeyDictionary[Snapshot, dict[str, list[Definition]]]" = WeakKeyDictionary()


class Allowance:
    """Ends a look-up at a cost or a time."""

    def __init__(self, context: Context, cost: float = float("inf")) -> None:
        self._context = context
        self._cost = cost
        self._spent = 0
        self._deadline = context.arrived + (TIME_LIMIT_SECONDS if context.capped else float("inf"))

    def __call__(self, cost: int) -> None:
        self._spent += cost
        is_cancelled = self._context.cancelled and self._context.cancelled.is_set()
        if self._spent > self._cost or time.monotonic() > self._deadline or is_cancelled:
            raise Exhausted


def definitions_for_query(
    context: Context, bundle: Bundle, query: str, *, any_word: bool = False
) -> list[Definition]:
    """For a docs search. Only a query that looks like code is looked up, unless `any_word`, and briefly."""
    if not (any_word or LOOKS_LIKE_CODE.search(query)) or FILE_NAME.search(query):
        return []
    snapshot = bundle.snapshot.without(context.private_files)
    answers = _answers.setdefault(snapshot, {})
    if (definitions := answers.get(query)) is None:
        if len(query) > MAX_NAME_CHARACTERS or not (name := Name.read(query)):
            return []
        definitions = _look_up_briefly(context, snapshot, name, bundle.manifest.name)
        if len(answers) >= REMEMBERED_QUERIES:
            answers.clear()
        if not (context.cancelled and context.cancelled.is_set()):
            answers[query] = definitions
    return definitions


def _look_up_briefly(context: Context, snapshot: "Snapshot", name: Name, project: str) -> list[Definition]:
    from sourcebook_indexer.symbols.lookup import find_definitions

    found = find_definitions(snapshot, name, project=project, spend=Allowance(context, SEARCH_COST))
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
