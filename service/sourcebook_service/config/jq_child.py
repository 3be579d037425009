"""The program that runs jq, which holds the GIL and can exhaust memory or crash its process.

It is started by path, with an empty environment, and imports nothing of Sourcebook's. It keeps one forked
child waiting; that child answers one query and exits, and the next is forked. If a child fails, this
process exits with the number of the signal, and the server starts another when it needs one.

Standard input carries two lines a query: the program as a JSON string, then the data as JSON. Standard
output carries one line: {"results": [JSON text, ...]}, {"invalid": message}, {"failed": message} or {}, the
last for too much output.
"""

import contextlib
import importlib
import json
import os
import resource
import select
import signal
import sys
from typing import Any, NoReturn

ERROR_CHARACTERS = 1000


def evaluate(program: str, data: str, output_characters: int) -> dict[str, Any]:
    try:
        compiled = sys.modules["jq"].compile(program)
    except ValueError as error:
        return {"invalid": str(error)}
    results = []
    try:
        for result in compiled.input_text(data):
            results.append(str(result))
            output_characters -= len(results[-1]) + 1
            if output_characters < 0:
                return {}
    except ValueError as error:
        return {"failed": str(error)[:ERROR_CHARACTERS]}
    return {"results": results}


def answer_one(seconds: int, memory_bytes: int, output_characters: int) -> NoReturn:
    status = int(signal.SIGABRT)
    try:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # macOS refuses a limit below the address space that every process there starts with.
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
        program, data = json.loads(sys.stdin.buffer.readline()), sys.stdin.buffer.readline().decode()
        # The alarm's default action ends the process, even inside jq and with nobody left to kill it.
        signal.alarm(seconds)
        reply = json.dumps(evaluate(program, data, output_characters))
        sys.stdout.buffer.write(reply.encode() + b"\n")
        sys.stdout.buffer.flush()
        status = 0
    finally:
        os._exit(status)


def supervise(lifeline: int, *limits: int) -> NoReturn:
    """`lifeline` is a pipe that the server never writes to, and that closes however the server ends."""
    while True:
        ended, held_by_child = os.pipe()
        if (child := os.fork()) == 0:
            answer_one(*limits)
        os.close(held_by_child)
        if lifeline in select.select([lifeline, ended], [], [])[0]:
            os.kill(child, signal.SIGKILL)
        os.close(ended)
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            os._exit(abs(status))


if __name__ == "__main__":
    os.environ.clear()
    # Without it jq finds the account's home, and loads the `.jq` there.
    os.environ["HOME"] = os.devnull
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    sys.path.append(sys.argv[1])
    importlib.import_module("jq")
    # A copy has a low number, which `select` needs.
    supervise(os.dup(int(sys.argv[2])), *map(int, sys.argv[3:]))
