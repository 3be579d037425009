"""The languages that are read. To add one, write its module and list it here."""

from sourcebook_indexer.base.regex import lazy_regex
from sourcebook_indexer.languages.c import C
from sourcebook_indexer.languages.csharp import CSHARP
from sourcebook_indexer.languages.go import GO
from sourcebook_indexer.languages.java import JAVA
from sourcebook_indexer.languages.javascript import JAVASCRIPT
from sourcebook_indexer.languages.kotlin import KOTLIN
from sourcebook_indexer.languages.language import Language
from sourcebook_indexer.languages.model import ParsedFile
from sourcebook_indexer.languages.php import PHP
from sourcebook_indexer.languages.python import PYTHON
from sourcebook_indexer.languages.ruby import RUBY
from sourcebook_indexer.languages.rust import RUST

LANGUAGES = {each.name: each for each in (PYTHON, JAVASCRIPT, GO, RUST, JAVA, KOTLIN, C, CSHARP, RUBY, PHP)}
_BY_EXTENSION = {extension: each for each in LANGUAGES.values() for extension in each.extensions.split()}
_BY_INTERPRETER = {program: each for each in LANGUAGES.values() for program in each.interpreters.split()}
_TITLES = [title for each in LANGUAGES.values() for title in each.titles]
SUPPORTED = f"{', '.join(_TITLES[:-1])} and {_TITLES[-1]}"

_INTERPRETER = lazy_regex(rb"#! *(?:\S*/env +(?:-\S+ +|\w+=\S* +)*)?(?:\S*/)?([a-z]+)")


def language_of(path: str, head: bytes = b"") -> Language | None:
    """By the file's extension, or else by the `#!` line with which `head`, its first bytes, starts."""
    stem, _, extension = path.rpartition("/")[2].rpartition(".")
    if stem and extension in _BY_EXTENSION:
        return _BY_EXTENSION[extension]
    script = _INTERPRETER.match(head)
    return _BY_INTERPRETER.get(script[1].decode()) if script else None


def parse(path: str, source: bytes) -> ParsedFile:
    """In this process, which tree-sitter may hang or crash."""
    if not (language := language_of(path, source)):
        return ParsedFile()
    file = language.walker(path, source).read()
    file.language = language.name
    return file
