"""Calls of every tool that reads one bundle, with arguments drawn from the bundle itself."""

import random
import re
from itertools import cycle, islice
from typing import NamedTuple

from sourcebook_indexer.project.model import Role


class Call(NamedTuple):
    kind: str
    tool: str
    argument: str
    value: str

    @property
    def arguments(self):
        return {self.argument: self.value}


def mixed_calls(bundle, count, seed=1):
    """Each kind in turn. A bundle without source gets only those that need none."""
    draw, entries = random.Random(seed), list(bundle.docs.entries)
    paths, sources = bundle.snapshot.paths(), bundle.snapshot.paths(Role.SOURCE)

    def text():
        return bundle.snapshot.text(draw.choice(sources or paths))

    def identifier():
        """As the text uses them, so common names come up often, and some are defined nowhere."""
        found = re.findall(r"\b([A-Za-z_]\w{3,60})\(", text())
        return draw.choice(found) if found else identifier()

    def slip():
        name = identifier()
        place = draw.randrange(len(name))
        return f"{name[:place]}q{name[place:]}"

    def comment():
        found = re.findall(r"(?://|\*|#) ((?:[a-z]+ ){4}[a-z]+)", text())
        return draw.choice(found) if found else comment()

    kinds = [
        ("", "docs__search_docs", "query", lambda: draw.choice(entries).title),
        ("", "docs__get_doc", "id", lambda: draw.choice(entries).id),
        ("", "docs__list_docs", "category", lambda: draw.choice(entries).category),
        ("", "code__search", "query", comment),
        ("", "code__grep", "pattern", identifier),
        ("", "code__read", "path", lambda: draw.choice(paths)),
        ("", "code__find", "pattern", lambda: draw.choice(paths).rpartition("/")[2][:5] + "*"),
        ("", "code__ls", "path", lambda: draw.choice(paths).rpartition("/")[0]),
        ("", "code__symbols", "name", identifier),
        (", a misspelt name", "code__symbols", "name", slip),
        (", an outline", "code__symbols", "path", lambda: draw.choice(sources)),
        ("", "code__references", "name", identifier),
    ]
    if not sources:
        kinds = [
            kind for kind in kinds if kind[1] not in ("code__search", "code__symbols", "code__references")
        ]
    return [
        Call(f"`{tool}`{manner}", tool, argument, value())
        for manner, tool, argument, value in islice(cycle(kinds), count)
    ]
