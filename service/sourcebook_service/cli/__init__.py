"""The `sourcebook` command: sets up the process, before anything slow is imported."""

import gc
import os
import sys

from sourcebook_indexer.base.platform import prepare_process

COLLECT_AFTER_OBJECTS = 100_000
"""More than the imports make. They leave no garbage, and looking for it takes a tenth of a short command."""


def main() -> int:
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    # Starting numpy's pool of threads takes longer than a search, and nothing here gains from it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    prepare_process()
    _import_msgspec_alone()
    from sourcebook_service.cli.commands import run

    try:
        return run(sys.argv[1:])
    finally:
        # Frozen objects are left to the system, instead of being taken apart one by one as Python exits.
        gc.freeze()


def _import_msgspec_alone() -> None:
    """It would take `typing_extensions`, and with that `inspect`, for what `typing` has since Python 3.11."""
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        import msgspec  # noqa: F401

        del sys.modules["typing_extensions"]
