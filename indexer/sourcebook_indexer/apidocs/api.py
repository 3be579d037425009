"""The build's one entry to the API reference."""

import re
from collections import defaultdict
from functools import partial

import msgspec

from sourcebook_indexer.apidocs.module_document import Entry, module_document
from sourcebook_indexer.apidocs.stubs import fill_stubs
from sourcebook_indexer.base.parallel import map_on_cores
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.symbols.names import Key
from sourcebook_indexer.symbols.public import PublicApi
from sourcebook_indexer.symbols.ranking import OUTPUT_FOLDER, may_be_copy
from sourcebook_indexer.symbols.resolver import SourceFile

ID_PREFIX = "reference/api/"
TRIMMINGS = re.compile(r"^@types/[^/]+/|(?:/index|/mod)?(?:\.d)?\.\w+$")
BYTES_PER_ENTRY = 300

_unpack = msgspec.msgpack.Decoder(Document | None).decode


def add_api_reference(documents: list[Document], api: PublicApi, site: str = "") -> list[Document]:
    """The documents with their stubs filled, then one for each file that defines something public."""
    shown: set[Key] = set()
    documents = [fill_stubs(document, api.resolver, shown, site) for document in documents]
    entries: dict[str, list[Entry]] = defaultdict(list)
    for found, names in api.definitions():
        entries[found.path].append((found, names))
    imported = {path for module in api.modules for path in module.paths if not _repeats(path, module.paths)}
    paths = sorted(entries.keys() | imported.intersection(api.paths))
    files = [(path, entries[path], path in imported) for path in paths]
    taken = {document.id for document in documents}
    for packed in map_on_cores(
        partial(_write, api, shown), files, lambda file: len(file[1]) * BYTES_PER_ENTRY
    ):
        if document := _unpack(packed):
            document.id = ID_PREFIX + _id_of(document.path, api.resolver.file(document.path))
            while document.id in taken:
                document.id += "." + document.path.rpartition(".")[2]
            taken.add(document.id)
            documents.append(document)
    return documents


def _write(api: PublicApi, shown: set[Key], file: tuple[str, list[Entry], bool]) -> bytes:
    # Sent packed, since pickling so many blocks takes several times as long.
    return msgspec.msgpack.encode(module_document(api, *file, shown))


def _repeats(path: str, paths: tuple[str, ...]) -> bool:
    return path != paths[0] and not path.endswith(".pyi") and may_be_copy(path)


def _id_of(path: str, file: SourceFile) -> str:
    """A Python module's name; else the path, without what says nothing about the file's subject."""
    if file.module and file.module.language == "python":
        return file.module.name
    stem = TRIMMINGS.sub("", OUTPUT_FOLDER.sub("", path))
    return f"{file.head.package}.{stem.rpartition('/')[2]}" if "." in file.head.package else stem
