"""Reads the symbol table. Five parts hold it, and every number is little-endian.

symbols/pages    zlib streams of MessagePack. A parsed file has a page for its `ParsedFile` without the
                 symbols, then pages of 32 `Symbol`s.
symbols/offsets  A 64-bit column: where each page starts, and then where the last one ends.
symbols/files    Four 64-bit columns, with a row for each source file of the snapshot and a last one for
                 the end: its first page, its first row, its text's digest, and 1 if it was unparsable.
                 A file has a row for each symbol, and then for each name that it imports.
symbols/names    An `ENTRY` for each row, in the order of the name's hash, the rank and the row.
symbols/modules  MessagePack of `ModuleGraph`: the module that each file belongs to and each import leads to.
"""

import copy
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeAlias

import msgspec
import numpy as np

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.languages.model import ParsedFile, Symbol
from sourcebook_indexer.snapshot.files import Snapshot
from sourcebook_indexer.store.columns import read_columns
from sourcebook_indexer.symbols.names import Key, Located, steps
from sourcebook_indexer.symbols.packing import PAGE_SYMBOLS, name_hash
from sourcebook_indexer.symbols.ranking import IMPORTED

if TYPE_CHECKING:
    from numpy.typing import NDArray

PAGES, OFFSETS, FILES = "symbols/pages", "symbols/offsets", "symbols/files"
NAMES, MODULES = "symbols/names", "symbols/modules"
ENTRY = np.dtype([("hash", "<u4"), ("rank", "<u2"), ("owner", "<u2"), ("row", "<u4")])

Entries: TypeAlias = "NDArray[np.void]"

_head = msgspec.msgpack.Decoder(ParsedFile).decode
_symbols = msgspec.msgpack.Decoder(list[Symbol]).decode
_packed_symbols = msgspec.msgpack.Decoder(list[msgspec.Raw]).decode
_symbol = msgspec.msgpack.Decoder(Symbol).decode


class Module(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What one import leads to: a file with its stubs and build copies, or a whole Go or Java package."""

    name: str
    """As a user imports it."""
    language: str
    paths: tuple[str, ...]
    """The one that tells most comes first."""
    is_entry: bool
    """Its language's tools let users import it."""

    @property
    def key(self) -> Key:
        return self.paths[0], ()

    def qualify(self, inner: tuple[str, ...]) -> str:
        """The whole name of something in it."""
        if self.language == "php":
            return "\\".join([*filter(None, self.name.split(".")), "::".join(inner)])
        return ("::" if self.language == "rust" else ".").join(filter(None, (self.name, *inner)))


class ModuleGraph(msgspec.Struct, array_like=True):
    all: list[Module] = []
    of_file: dict[str, tuple[int, msgspec.Raw]] = {}
    """Positions in `all`: of the file's own module, and a map from each of its imports that stays inside."""


class StillBuilding(SourcebookError):
    def __init__(self) -> None:
        super().__init__(
            "this bundle's definitions are still being built. Try again shortly; grep and the documents "
            "work already. If its build was stopped, run `sourcebook index` again."
        )


class SymbolTable:
    """Files go by their number in the snapshot. Nothing is read until it is asked for."""

    def __init__(self, snapshot: Snapshot) -> None:
        if NAMES not in snapshot.parts:
            raise StillBuilding
        self.snapshot = snapshot
        self.first_pages, self.first_rows, self.digests, self._failed = read_columns(snapshot.parts[FILES], 4)
        (self.offsets,) = read_columns(snapshot.parts[OFFSETS], 1)
        self._entries = np.frombuffer(snapshot.parts[NAMES].unverified, ENTRY)
        self._hashes, self._ranks = self._entries["hash"].data, self._entries["rank"].data

    def within(self, snapshot: Snapshot) -> Self:
        """The table as seen through a view of its snapshot that hides some files."""
        if snapshot is self.snapshot:
            return self
        view = copy.copy(self)
        view.snapshot = snapshot
        return view

    def named(self, name: str, entries: "Entries | None" = None) -> Iterator[Located]:
        """The definitions of exactly this name, best first; or only those among some of its entries."""
        for row in map(int, (self.entries(name) if entries is None else entries)["row"]):
            number = bisect_right(self.first_rows, row) - 1
            page, position = divmod(row - self.first_rows[number], PAGE_SYMBOLS)
            symbol = _symbol(_packed_symbols(self._page(self.first_pages[number] + 1 + page))[position])
            if symbol.name == name and number not in self.snapshot.hidden:
                yield Located(self.snapshot.name(number), symbol)

    def entries(self, name: str, *, imports: bool = False) -> Entries:
        """Those of a name's definitions, or of its imports, and now and then another's with the same hash."""
        wanted = name_hash(name)
        first = bisect_left(self._hashes, wanted)
        stop = bisect_right(self._hashes, wanted, first)
        # The search read unchecked bytes. If the entries around its answer are sound, so is the answer.
        part = self.snapshot.parts[NAMES]
        part.verify(max(first - 1, 0) * ENTRY.itemsize, min((stop + 1) * ENTRY.itemsize, part.size))
        border = bisect_left(self._ranks, IMPORTED, first, stop)
        return self._entries[border:stop] if imports else self._entries[first:border]

    def may_define(self, path: str, name: str) -> bool:
        if not len(rows := self.entries(name)["row"]) or (number := self.snapshot.number(path)) is None:
            return False
        first, stop = self.first_rows[number : number + 2]
        return bool(((rows >= first) & (rows < stop)).any())

    def paths_of(self, entries: Entries) -> list[str]:
        numbers = np.asarray(self.first_rows).searchsorted(entries["row"].astype(np.int64), "right") - 1
        return [self.snapshot.name(number) for number in numbers.tolist()]

    def parsed(self, path: str, *, with_symbols: bool = True) -> ParsedFile:
        """Empty for a file that is hidden, unparsable or in no language that is read."""
        number = self.snapshot.number(path)
        if number is None or number >= self.snapshot.source_files:
            return ParsedFile()
        first, stop = self.first_pages[number : number + 2]
        file = _head(self._page(first)) if first < stop else ParsedFile()
        for page in range(first + 1, stop) if with_symbols else ():
            file.symbols += _symbols(self._page(page))
        return file

    def row_count(self, path: str) -> int:
        """How many definitions and imported names a source file has, without reading them."""
        number = self.snapshot.number(path)
        return 0 if number is None else self.first_rows[number + 1] - self.first_rows[number]

    def paths(self) -> list[str]:
        """Of the files that were parsed."""
        return self._paths(np.diff(self.first_pages))

    def unparsable(self) -> list[str]:
        """The files that crashed the parser, or took it too long."""
        return self._paths(np.asarray(self._failed))

    @cached_property
    def modules(self) -> ModuleGraph:
        return msgspec.msgpack.decode(zlib.decompress(self.snapshot.parts[MODULES].read()), type=ModuleGraph)

    @cached_property
    def modules_by_name(self) -> dict[tuple[str, ...], list[Module]]:
        """Two languages may each have a module of one name."""
        by_name: dict[tuple[str, ...], list[Module]] = {}
        for module in self.modules.all:
            by_name.setdefault(steps(module.name), []).append(module)
        return by_name

    def module_of(self, path: str) -> Module | None:
        linked = self.modules.of_file.get(path)
        return self.modules.all[linked[0]] if linked else None

    def _paths(self, flags: "NDArray[np.int64]") -> list[str]:
        numbers = np.flatnonzero(flags).tolist()
        return [self.snapshot.name(number) for number in numbers if number not in self.snapshot.hidden]

    def _page(self, page: int) -> bytes:
        return zlib.decompress(self.snapshot.parts[PAGES].read(self.offsets[page], self.offsets[page + 1]))
