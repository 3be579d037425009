"""The build's one entry to the API reference."""

import logging

from sourcebook_indexer.apidocs.layout import importable, module_names
from sourcebook_indexer.apidocs.model import Member, SourceFile
from sourcebook_indexer.apidocs.module_document import module_document
from sourcebook_indexer.apidocs.namespace import Namespace
from sourcebook_indexer.apidocs.public import Interface
from sourcebook_indexer.base.errors import quoted
from sourcebook_indexer.builder.parse_cache import ParseCache
from sourcebook_indexer.formats.document import Document
from sourcebook_indexer.languages.parsing import Unparsable, isolated
from sourcebook_indexer.project.model import Role
from sourcebook_indexer.snapshot.files import Snapshot

ID_PREFIX = "reference/api/"

logger = logging.getLogger("sourcebook")


def add_api_reference(
    documents: list[Document], snapshot: Snapshot, cache: ParseCache, project_name: str = ""
) -> list[Document]:
    """The documents with their stubs filled, then one for each file that defines something public."""
    if not (paths := importable(snapshot.paths(Role.SOURCE))):
        return documents
    from sourcebook_indexer.apidocs.stubs import fill_stubs

    read = cache.parse_all("Reading docstrings", paths, _read_isolated, SourceFile)
    files = dict(zip(paths, read, strict=True))
    interface = Interface(Namespace(files, module_names(files, project_name)))
    shown: set[int] = set()
    documents = [fill_stubs(document, interface.namespace, shown) for document in documents]
    taken = {document.id for document in documents}
    for path in paths:
        if document := module_document(interface, path, shown):
            document.id = ID_PREFIX + interface.namespace.names[path]
            while document.id in taken:
                document.id += "." + path.rpartition(".")[2]
            taken.add(document.id)
            documents.append(document)
    return documents


def _read_isolated(path: str, text: str) -> SourceFile:
    try:
        file: SourceFile = isolated(f"{__package__}.python_source:read_source_file", text.encode())
    except Unparsable:
        logger.warning("%s could not be parsed, and is left out of the API reference.", quoted(path))
        return SourceFile(module=Member(name="", kind="module", line=1))
    return file
