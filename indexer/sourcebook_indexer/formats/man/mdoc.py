"""mdoc's macros within a line, which call each other: `.Op Fl o Ar file`."""

from sourcebook_indexer.formats.man.roff import Font, Roff, Span
from sourcebook_indexer.formats.names import word_set

_LITERAL = word_set("Cd Cm Dv Er Ev Fd Fl Fn Fo Ic In Li Nm Pa Ql Sy Va")
_ITALIC = word_set("Ad Ar Em Fa Ft Vt")
_ENCLOSURES = {
    "Op": "[]",
    "Bq": "[]",
    "Pq": "()",
    "Dq": "“”",
    "Qq": '""',
    "Sq": "‘’",
    "Aq": "<>",
    "Brq": "{}",
}
_OPENERS = {f"{name[:-1]}o": marks[0] for name, marks in _ENCLOSURES.items()}
_CLOSERS = {f"{name[:-1]}c": marks[1] for name, marks in _ENCLOSURES.items()} | {"Fc": ")"}
_WORDS = {"Ux": "UNIX", "Bx": "BSD", "Fx": "FreeBSD", "Nx": "NetBSD", "Ox": "OpenBSD", "Dx": "DragonFly"}
_WORDS |= {"At": "AT&T UNIX", "Nd": "-", "Ta": "|"}
_DEFAULTS = {"Fl": "-", "Ar": "file ...", "Pa": "~"}
_TRAILING = frozenset(".,:;)]?!")
_PUNCTUATION = _TRAILING | frozenset("([|")
MACROS = frozenset(
    (*_LITERAL, *_ITALIC, *_ENCLOSURES, *_OPENERS, *_CLOSERS, *_WORDS),
) | word_set("An Ap Lb Lk Ms Mt No Ns Pf Sm St Sx Tn Xc Xo Xr %A %B %D %I %J %N %O %P %Q %R %T %U %V")


class Mdoc:
    def __init__(self, roff: Roff) -> None:
        self._roff = roff
        self.name = ""
        self._is_spaced = True
        self.joins = False
        """Whether the next word follows without a space."""
        self._spans: list[Span] = []

    def spans(self, words: list[str]) -> list[Span]:
        """Each word brings the space before it."""
        self._spans, closers, trailing = [], list[str](), []
        while words and words[-1] in _TRAILING:
            trailing.append(words.pop())
        calls: list[tuple[str, list[str]]] = [("No", [])]
        for word in words:
            if word in MACROS:
                calls.append((word, []))
            else:
                calls[-1][1].append(word)
        for macro, own in calls:
            if macro == "Sm":
                self._spans += [Span("R", " ")] if own == ["off"] else []
                self._is_spaced = own != ["off"]
                continue
            if macro in _ENCLOSURES or macro in _OPENERS:
                self._add(_OPENERS.get(macro) or _ENCLOSURES[macro][0], opens=True)
                closers += _ENCLOSURES.get(macro, "")[1:]
            self._call(macro, own)
        for mark in [*closers[::-1], *trailing[::-1]]:
            self._add(mark, closes=True)
        return self._spans

    def _call(self, macro: str, words: list[str]) -> None:
        font: Font = "B" if macro in _LITERAL else "I" if macro in _ITALIC else "R"
        count = next((n for n, word in enumerate(words) if word in _PUNCTUATION), len(words))
        if macro in _CLOSERS or macro in ("Ns", "Ap"):
            self._add(_CLOSERS.get(macro, "'" * (macro == "Ap")), opens=macro not in _CLOSERS, closes=True)
        elif macro == "Nm" and count:
            self.name = self.name or words[0][:100]
        elif macro in ("Xr", "Fn", "Fo") and count:
            inside = f"({', '.join(words[1:count])}" + ")" * (macro != "Fo")
            self._add(words[0] + inside, font, opens=macro == "Fo")
            words = words[count:]
        elif macro in _WORDS or not count:
            self._add(self.name if macro == "Nm" else _WORDS.get(macro) or _DEFAULTS.get(macro, ""), font)
        for word in words:
            if word in _PUNCTUATION:
                self._add(word, opens=word in "([", closes=word in _TRAILING)
            else:
                spelt = {"Fl": f"-{word}", "In": f"#include <{word}>"}.get(macro, word)
                self._add(spelt, font, opens=macro == "Pf" and word is words[0])

    def _add(self, word: str, font: Font = "R", *, opens: bool = False, closes: bool = False) -> None:
        if word or opens:
            is_joined = self.joins or closes or not self._is_spaced
            space = Span(font if self._spans and self._spans[-1].font == font else "R", " " * (not is_joined))
            self._spans += [space, *self._roff.spans(word, font)]
            self.joins = opens
