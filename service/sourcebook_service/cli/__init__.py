"""The `sourcebook` command: sets up the process, before anything slow is imported."""

import gc
import io
import os
import resource
import sys

OPEN_FILES = 8192
COLLECT_AFTER_OBJECTS = 100_000
"""More than the imports make. They leave no garbage, and looking for it takes a tenth of a short command."""


def main() -> int:
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    # Starting numpy's pool of threads takes longer than a search, and nothing here gains from it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Each large file of an open bundle holds a descriptor, and macOS starts with room for 256.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES if hard < 0 else min(hard, OPEN_FILES), hard))
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            # It was closed. The next file or socket opened would get its number, and what is written to it.
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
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
