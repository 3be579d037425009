"""The rendering process. It runs the jobs that arrive on a connection, until the server closes it."""

import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pkgutil import resolve_name

from sourcebook_indexer.errors import SourcebookError


def serve(connection: Connection) -> None:
    while True:
        job, arguments = connection.recv()
        try:
            outcome = resolve_name(f"{__package__}.{job}")(*arguments)
        except SourcebookError as error:
            outcome = error
        connection.send(outcome)


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
