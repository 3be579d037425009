"""Finds where the name at one place in a file comes from: a definition, an import or a local variable."""

import re
from collections.abc import Sequence
from itertools import islice, takewhile
from posixpath import dirname
from typing import NamedTuple

from sourcebook_indexer.languages.model import Symbol
from sourcebook_indexer.languages.registry import LANGUAGES
from sourcebook_indexer.languages.uses import Use, uses_in
from sourcebook_indexer.symbols.lookup import Lookup
from sourcebook_indexer.symbols.names import Located, Name
from sourcebook_indexer.symbols.references import SELF, CodeFile, innermost
from sourcebook_indexer.symbols.resolver import Target

NAMESAKES_TRIED = 200
NEARBY_CHARACTERS = 200
FUNCTIONS = ("function", "method")
IMPORTS_ALL_IT_USES = ("go", "javascript", "python", "rust")
MARK = "\0"
LABEL = re.compile(rf"(?:[(,{{]|^)\s*{MARK}(?::(?![:=])|=(?![=>]))")
"""A key or a named argument."""

# How a line declares a variable. `@` stands for its name.
_LIST = r"(?:(?:mut |[*&.]*)[\w$]+\s*,\s*)*(?:mut |[*&.]*)"
_ANYWHERE = rf"\b(?:let|var|const|val|for|catch|lambda)\b[\s(\[{{]*{_LIST}@"
_ASSIGNED = rf"^[\s(\[]*{_LIST}\$?@(?:\s*,\s*[*$\w]+)*[)\]]?(?::[^=]+)? =(?![=~>])|\bas \$?@|@ :="
_TYPED = r"(?<![\w.])(?!(?:return|else|case|throw|goto|await)\b)\w+(?:[>\]]*[*&?]* | [*&]+)@\s*[=;,:)\[]"
_BETWEEN_BARS = rf"(?:[(=,{{]|\bmove|\bdo)\s*\|{_LIST}@"
_BEFORE_ARROW = r"(?:[(,]\s*|= )@(?:\s*,\s*[\w$]+)*\)?\s*"
DECLARATIONS = {
    "c": [_TYPED],
    "csharp": [_TYPED, f"{_BEFORE_ARROW}=>"],
    "go": [r"@(?:, \w+)* :=", r"\bfunc ?\((?:[^()]*, )?@(?:,| [^=])"],
    "java": [_TYPED, f"{_BEFORE_ARROW}->"],
    "javascript": [f"{_BEFORE_ARROW}=>", r"\bfunction\b[^(]*\((?:[^()]*, )?@", r"[(,] ?@\??: [^()]*\) =>"],
    "kotlin": [rf"\{{ {_LIST}@(?:, \w+)* ->"],
    "php": [r"\$@"],
    "python": [_ASSIGNED],
    "ruby": [_ASSIGNED, _BETWEEN_BARS],
    "rust": [_BETWEEN_BARS, rf"\blet \w+\({_LIST}@", r"\((?:ref |mut )?@\)+ =>"],
}


class Local(NamedTuple):
    """A parameter or a variable, with the line that declares it."""

    line: int
    text: str
    function: str


class NameOrigin(NamedTuple):
    target: Target | Local | None
    namesakes: Sequence[Located] = ()
    """If there is no target: the definitions that the name could mean, the nearest first."""


def origin_at(lookup: Lookup, path: str, line: int, column: int, word: str) -> NameOrigin:
    """Of the word's uses on the line, the one that starts nearest to `column` counts."""
    file = CodeFile(lookup.resolver, path)
    language = LANGUAGES.get(lookup.resolver.file(path).head.language)
    everywhere = uses_in(language, file.text, [word]) if language else iter(())
    uses = list(takewhile(lambda use: use.line <= line, everywhere))
    here = [use for use in uses if use.line == line]
    if not (language and here):
        return NameOrigin(None, list(islice(lookup.definitions(Name((), word)), NAMESAKES_TRIED)))
    wanted = file.text.rfind("\n", 0, here[0].start) + 1 + column
    use, around = min(here, key=lambda use: abs(use.start - wanted)), file.around(line)
    if use is here[0] and (own := [each for each in around if (each.line, each.name) == (line, word)]):
        return NameOrigin(Located(path, own[0]))
    is_bare = len(use.name) == 1
    is_label = is_bare and bool(LABEL.search(_marked(file, use, word)))
    local = _local(file, around, uses[: uses.index(use) + 1], language.name) if is_bare else None
    if local and (not is_label or local.line == line):
        return NameOrigin(local)
    if use.name[0] and (target := file.meaning(innermost(around), use.name)):
        return NameOrigin(target)
    # Where every other name is imported, what is left is built in, or local in a way that was not seen.
    kind = "field" if is_label else "macro" if is_bare and language.name in IMPORTS_ALL_IT_USES else ""
    return NameOrigin(
        None, [each for each in _namesakes(lookup, path, use) if kind in ("", each.symbol.kind)]
    )


def _namesakes(lookup: Lookup, path: str, use: Use) -> list[Located]:
    def distance(found: Located) -> tuple[bool, ...]:
        lacks_owner = len(use.name) > 1 and not found.symbol.scope
        return lacks_owner, found.path != path, dirname(found.path) != dirname(path)

    def is_in_reach(found: Located) -> bool:
        is_alike = lookup.resolver.file(found.path).head.language == lookup.resolver.file(path).head.language
        return found.path == path or (is_alike and "local" not in found.symbol.modifiers)

    found = islice(lookup.definitions(Name((), use.name[-1])), NAMESAKES_TRIED)
    return sorted(filter(is_in_reach, found), key=distance)


def _local(file: CodeFile, around: list[Symbol], uses: list[Use], language: str) -> Local | None:
    """The last of `uses` is the one asked about."""
    word = uses[-1].name[-1]
    declares = re.compile("|".join([_ANYWHERE, *DECLARATIONS.get(language, ())]).replace("@", MARK))
    for function in (each for each in reversed(around) if each.kind in FUNCTIONS):
        inside = [use for use in uses if len(use.name) == 1 and use.line >= function.line]
        found = [use for use in inside if declares.search(_marked(file, use, word))]
        if not found and word in (*SELF, *(each.name.lstrip("$*") for each in function.parameters)):
            found = inside[:1]
        if found:
            # A block may declare a name again, where an assignment only changes it.
            use = found[0 if language in ("php", "python", "ruby") else -1]
            text = _marked(file, use, word).replace(MARK, word).strip()
            return Local(use.line, text, function.qualified_name)
    return None


def _marked(file: CodeFile, use: Use, word: str) -> str:
    """The line around a use, with `MARK` in its place."""
    end = use.start + len(word)
    before = file.text[max(use.start - NEARBY_CHARACTERS, 0) : use.start].rpartition("\n")[2]
    after = file.text[end : end + NEARBY_CHARACTERS].partition("\n")[0]
    return before + MARK + after
