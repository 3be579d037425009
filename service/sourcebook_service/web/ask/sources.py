"""What an answer rests on: what the model read, or else the best of what it found."""

from collections.abc import Callable, Iterator

from sourcebook_service.tools.answering import split_address
from sourcebook_service.tools.code.browse import FileLines
from sourcebook_service.tools.code.grep import Matches
from sourcebook_service.tools.code.references import Uses
from sourcebook_service.tools.code.search import CodeSearchResult
from sourcebook_service.tools.code.symbols import Symbols
from sourcebook_service.tools.docs.get import DocumentText
from sourcebook_service.tools.docs.search_result import SearchResult
from sourcebook_service.tools.tool import Result
from sourcebook_service.web.ask.events import Source
from sourcebook_service.web.urls import Urls

BEST_OF_A_SEARCH = 3
LISTED = 12


class Sources:
    def __init__(self, urls_of: Callable[[str], Urls]) -> None:
        self._urls_of = urls_of
        self._read: list[Source] = []
        self._found: list[Source] = []

    def add(self, result: Result | None) -> None:
        if result:
            was_read = isinstance(result, DocumentText | FileLines)
            (self._read if was_read else self._found).extend(list(self._in(result))[:BEST_OF_A_SEARCH])

    def listed(self) -> list[Source]:
        return list(dict.fromkeys(self._read or self._found))[:LISTED]

    def _in(self, result: Result) -> Iterator[Source]:
        urls = self._urls_of(result.project)
        match result:
            case DocumentText(id=id, anchor=anchor, title=title):
                yield Source(f"{title} › {anchor}" if anchor else title, urls.document(id, anchor))
            case FileLines(path=path, lines=[first, *_] as lines):
                yield Source(f"{path}:{first.number}", urls.source(path, first.number, lines[-1].number))
            case SearchResult(hits=hits):
                for hit in hits:
                    id = hit.id.removeprefix(f"{hit.project}/")
                    yield Source(hit.title, self._urls_of(hit.project).document(id, hit.anchor))
            case Matches(lines=places) | Symbols(definitions=places) | Uses(references=places):
                yield from (self._lines(result, place.path, place.line) for place in places)
            case CodeSearchResult(hits=found):
                yield from (self._lines(result, hit.path, hit.first_line, hit.last_line) for hit in found)

    def _lines(self, result: Result, written: str, first: int, last: int = 0) -> Source:
        label, path = split_address(written) if result.preface or not result.project else ("", written)
        return Source(f"{path}:{first}", self._urls_of(label or result.project).source(path, first, last))
