"""What a library passes on from other packages. The part is JSON: each module as imported, and its names."""

import msgspec

from sourcebook_indexer.store.parts import Parts

REEXPORTS = "symbols/reexports"
EVERYTHING = "*"


def read_reexports(parts: Parts) -> dict[str, list[str]]:
    return (
        msgspec.json.decode(parts[REEXPORTS].read(), type=dict[str, list[str]]) if REEXPORTS in parts else {}
    )
