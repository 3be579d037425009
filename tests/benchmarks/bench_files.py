"""`code__find` and `code__ls` over MCP against fd, on the same files."""

import sys
from functools import partial
from statistics import geometric_mean

from tests.benchmarks.harness import Connection, Row, program
from tests.benchmarks.source_trees import exported, first_lines, in_rounds, medians
from tests.support import serving

GLOBS = [
    "*.c",
    "*.rs",
    "*.{py,sh}",
    "sched.h",
    "*usb*serial*",
    "Makefile",
    "fs/ext4/*.h",
    "**/bpf/**/*.c",
    "nowhere.*",
]
FOLDERS = [".", "kernel", "drivers", "drivers/net/ethernet", "include/linux", "arch/x86/kvm"]
ENTRIES = 100


def run(corpora):
    bundle = corpora.bundle("linux")
    tree = exported(bundle)
    with serving("--index", bundle) as server:
        connection = Connection(server.url)
        for tool, cases in {
            "code__find": [({"pattern": glob}, find_flags(tree, glob)) for glob in GLOBS],
            "code__ls": [({"path": folder}, ["--max-depth=1", ".", folder]) for folder in FOLDERS],
        }.items():
            searches = partial(our_entries, connection, tool), partial(fd_entries, tree)
            ours, theirs = (medians(in_rounds(search, cases)) for search in searches)
            for case, *times in zip(cases, ours, theirs, strict=True):
                assert len(searches[0](*case)) == len(searches[1](*case)), case
                print("{:7.2f} ms, fd{:7.1f}  {}".format(*times, case[0]), file=sys.stderr)
            work = f"`{tool}` over MCP, linux, first {ENTRIES}, geometric mean of {len(cases)}"
            yield Row(work, geometric_mean(ours), "fd", geometric_mean(theirs))


def find_flags(tree, glob):
    return ["--type=file", "--glob", *(["--full-path", f"{tree}/{glob}"] if "/" in glob else [glob])]


def our_entries(connection, tool, arguments, flags):
    reply = connection.call(tool, limit=ENTRIES, **arguments)
    return [line for line in reply.split("\n") if not line.startswith(("[Showing", "Error: no file"))]


def fd_entries(tree, arguments, flags):
    fd = [program("fd", "fdfind"), "--unrestricted", "--case-sensitive", f"--max-results={ENTRIES}"]
    return first_lines(fd + flags, ENTRIES, cwd=tree)
