"""Finds files as an editor's finder does: by any part of the path, in any case."""

import re
from collections.abc import Iterable, Sequence


def best_first(paths: Sequence[str], typed: str) -> list[str]:
    """The paths that hold every word; or, if none does, those that have its letters in order."""
    words = [word.removeprefix("./") for word in typed.lower().replace("\\", "/").split()] or [""]
    lowered = ("/" + "\n/".join(paths)).lower().split("\n")

    def holding(pieces: Iterable[str]) -> dict[str, str]:
        """Each piece leaves fewer paths to look at for the next."""
        numbers: Iterable[int] = range(len(paths))
        for piece in pieces:
            numbers = [number for number in numbers if piece in lowered[number]]
        return {paths[number]: lowered[number] for number in numbers}

    if not (folded := holding(words)):
        # Punctuation and digits sort first, and rule out the most.
        folded = holding(sorted(set("".join(words))))
        letters = map(re.escape, "".join(words))
        in_order = re.compile("".join(f"[^{letter}]*+{letter}" for letter in letters))
        names = [path for path, text in folded.items() if in_order.match(text, text.rfind("/"))]
        return sorted(names or (path for path, text in folded.items() if in_order.match(text)), key=len)
    last = words[-1].strip("/")

    def distance(path: str) -> tuple[object, ...]:
        text = folded[path]
        folder, _, name = text.rpartition("/")
        closest_first = (
            text.endswith(f"/{last}") or text.rpartition(".")[0].endswith(f"/{last}"),
            folder.endswith(f"/{last}") and "/" in words[-1],
            name.startswith(last),
            last in name,
            f"/{last}/" in text,
            True,
        )
        return closest_first.index(True), path.count("/"), text

    return sorted(folded, key=distance)
