"""The program that runs jq, which holds the GIL and can exhaust memory or crash its process.

It is started by path, with an empty environment, and imports nothing of Sourcebook's. It keeps one forked
child waiting; that child takes one query, answers it and exits. Only then is the next forked, since a fork
would compete with the query. If a child fails, this process exits with the number of the signal, and the
server starts another when it needs one. Windows cannot fork, so there a `Pool` runs `evaluate` alone.

Standard input carries two lines a query: the program as a JSON string, then the data as JSON. Standard
output carries one line: {"results": [JSON text, ...]}, {"invalid": message}, {"failed": message} or {}, the
last for too much output.
"""

import contextlib
import importlib
import json
import os
import select
import signal
import sys
from typing import Any, NoReturn

ERROR_CHARACTERS = 1000
WARM_UP = "to_entries | tojson", '{"a": [1, "b"]}', 100
IDLE_SECONDS = 0.003
PROMPT_SECONDS = 0.05


def evaluate(program: str, data: str, output_characters: int) -> dict[str, Any]:
    try:
        compiled = importlib.import_module("jq").compile(program)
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


if sys.platform != "win32":
    import resource

    def answer_one(to_parent: int, seconds: int, output_characters: int) -> NoReturn:
        status = int(signal.SIGABRT)
        try:
            # A forked process faults on each page that it first writes to. With time to spare, pay now.
            if not select.select([sys.stdin], [], [], IDLE_SECONDS)[0]:
                json.dumps(evaluate(*WARM_UP))
            program, data = json.loads(sys.stdin.buffer.readline()), sys.stdin.buffer.readline().decode()
            # The alarm's default action ends the process, even inside jq and with nobody left to kill it.
            signal.alarm(seconds)
            os.write(to_parent, b"!")
            reply = json.dumps(evaluate(program, data, output_characters))
            signal.alarm(0)
            sys.stdout.buffer.write(reply.encode() + b"\n")
            sys.stdout.buffer.flush()
            # Exiting and forking cost as much as the query did. Let the server send its answer first.
            select.select([sys.stdin], [], [], IDLE_SECONDS)
            status = 0
        finally:
            os._exit(status)

    def supervise(lifeline: int, seconds: int, output_characters: int) -> int:
        """`lifeline` is a pipe that the server never writes to, and that closes however the server ends."""
        while True:
            from_child, to_parent = os.pipe()
            if (child := os.fork()) == 0:
                answer_one(to_parent, seconds, output_characters)
            os.close(to_parent)
            if not server_outlasts(lifeline, child, from_child):
                os.kill(child, signal.SIGKILL)
            os.close(from_child)
            if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
                return abs(status)

    def server_outlasts(lifeline: int, child: int, from_child: int) -> bool:
        """Waits for the child or the server to end. A long query is made to give way to other work."""
        pipes = [lifeline, from_child]
        while lifeline not in select.select(pipes, [], [])[0]:
            if not os.read(from_child, 1):
                return True
            if not select.select(pipes, [], [], PROMPT_SECONDS)[0]:
                with contextlib.suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, child, 19)
        return False

    def confine(memory_bytes: int) -> None:
        os.environ.clear()
        # Without it jq finds the account's home, and loads the `.jq` there.
        os.environ["HOME"] = os.devnull
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # On top of what is mapped already, which is far more on some systems than on others.
        with contextlib.suppress(OSError, ValueError), open("/proc/self/statm", "rb") as sizes:
            limit = int(sizes.read().split()[0]) * resource.getpagesize() + memory_bytes
            resource.setrlimit(resource.RLIMIT_AS, (limit, limit))

    if __name__ == "__main__":
        sys.path.append(sys.argv[1])
        importlib.import_module("jq")
        lifeline, seconds, memory_bytes, output_characters = map(int, sys.argv[2:])
        confine(memory_bytes)
        evaluate(*WARM_UP)
        # A copy has a low number, which `select` needs.
        sys.exit(supervise(os.dup(lifeline), seconds, output_characters))
