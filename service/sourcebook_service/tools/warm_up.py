"""Loads ahead what the tools leave until their first call, so that a server's first caller does not wait."""

import importlib

from sourcebook_indexer.bundle import Bundle

MODULES = (
    "sourcebook_indexer.search.docs_index",
    "sourcebook_indexer.search.code.index",
    "sourcebook_indexer.grep.excerpts",
    "sourcebook_indexer.grep.scan",
    "sourcebook_indexer.symbols.references",
    "sourcebook_service.tools.across.docs",
    "sourcebook_service.tools.across.merging",
    "sourcebook_service.tools.code.definitions",
)


def warm_up(bundle: Bundle) -> None:
    for module in MODULES:
        importlib.import_module(module)
    bundle.notice_changes()
    from sourcebook_indexer.grep.signatures import signatures_of

    signatures_of(bundle.snapshot)
    _ = bundle.docs, bundle.links, bundle.snapshot.names
    if bundle.has_symbols:
        _ = bundle.symbols.modules_by_name, bundle.docs.explainer
