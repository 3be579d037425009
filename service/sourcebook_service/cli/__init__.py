"""The `sourcebook` command: sets up the process, before anything slow is imported."""

import atexit
import gc
import os
import sys
from types import ModuleType

from sourcebook_indexer.base.platform import prepare_process

COLLECT_AFTER_OBJECTS = 100_000
"""More than the imports make. They leave no garbage, and looking for it takes a tenth of a short command."""


def main() -> int:
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    statuses: list[int] = []
    # The first to be registered runs last: after every thread has ended, and all other handlers.
    atexit.register(_exit_at_once, statuses)
    prepare_process()
    _lighten_numpy()
    _import_msgspec_alone()
    from sourcebook_service.cli.commands import run

    statuses.append(run(sys.argv[1:]))
    return statuses[0]


def _exit_at_once(statuses: list[int]) -> None:
    """Leaves memory to the system, since taking it apart would add a sixth to a short command."""
    if statuses:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(statuses[0])


def _lighten_numpy() -> None:
    """Its pool of threads, and the docstrings of its C functions, each take longer than a search."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in "numpy._core._add_newdocs", "numpy._core._add_newdocs_scalars":
        sys.modules.setdefault(name, ModuleType(name))


def _import_msgspec_alone() -> None:
    """It would take `typing_extensions`, and with that `inspect`, for what `typing` has since Python 3.11."""
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        import msgspec  # noqa: F401

        del sys.modules["typing_extensions"]
