"""Problems that a user can act on. Each message names the cause and the next step."""

from collections.abc import Iterable

QUOTED_CHARACTERS = 200


class SourcebookError(Exception):
    """Shown as one message, never as a traceback."""


class NotFound(SourcebookError):
    """The question was sound, and nothing answers it."""


class DamagedBundle(SourcebookError):
    def __init__(self, file: object, fault: str) -> None:
        super().__init__(file, fault)

    def __str__(self) -> str:
        file, fault = self.args
        return f"the bundle is damaged: {file} {fault}. Rebuild it with `sourcebook index`."


def quoted(text: object) -> str:
    """A user's text, short enough to repeat in a message."""
    shown = str(text)
    return f'"{shown[:QUOTED_CHARACTERS]}…"' if len(shown) > QUOTED_CHARACTERS else f'"{shown}"'


def did_you_mean(wanted: str, choices: Iterable[str]) -> str:
    """A sentence offering the nearest choices, with a space before it; empty when none is near."""
    from rapidfuzz import fuzz, process

    typed = wanted[:QUOTED_CHARACTERS].lower()
    ranked = process.extract(typed, list(choices), scorer=fuzz.ratio, processor=str.lower, limit=None)
    near = [choice for choice, _, _ in ranked if typed and typed in choice.lower()][:3]
    near += [choice for choice, score, _ in ranked[:3] if score >= 60 and choice not in near]
    return f" Did you mean one of: {', '.join(near[:3])}?" if near else ""


def listed(names: Iterable[str], most: int) -> str:
    """The first few, and how many more there are."""
    every = list(names)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
