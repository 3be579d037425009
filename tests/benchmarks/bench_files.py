"""`code__find` and `code__ls` over MCP against fd, on the same files."""

import sys
from statistics import geometric_mean

from tests.benchmarks.harness import Connection, Row, median_ms, program
from tests.benchmarks.source_trees import exported, first_lines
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
    fd = [program("fd", "fdfind"), "--unrestricted", "--case-sensitive", f"--max-results={ENTRIES}"]
    finds = [
        ({"pattern": glob}, ["--glob", *(["--full-path", f"{tree}/{glob}"] if "/" in glob else [glob])])
        for glob in GLOBS
    ]
    listings = [({"path": folder}, ["--max-depth=1", ".", folder]) for folder in FOLDERS]
    with serving("--index", bundle) as server:
        connection = Connection(server.url)
        for tool, cases in {"code__find": finds, "code__ls": listings}.items():
            ours, theirs = [], []
            for arguments, flags in cases:
                ours.append(median_ms(connection.call, tool, limit=ENTRIES, **arguments, runs=9))
                theirs.append(median_ms(first_lines, fd + flags, ENTRIES, cwd=tree))
                print(f"{ours[-1]:7.2f} ms, fd{theirs[-1]:7.1f}  {arguments}", file=sys.stderr)
            work = f"`{tool}` over MCP, linux, first {ENTRIES}, geometric mean of {len(cases)}"
            yield Row(work, geometric_mean(ours), "fd", geometric_mean(theirs))
