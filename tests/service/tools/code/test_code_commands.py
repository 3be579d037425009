import json
import os
import subprocess

import pytest

from tests.support import SOURCEBOOK, not_on_windows, sourcebook


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("grep -n -iF .steep( src", ["src/pot.py:5:     return leaves.Steep()"]),
        (
            "grep -w steep -g *.py -g !cups",
            ["src/pot.py:4: def steep(leaves):", "src/pot.py:8: steeper = steep  # --now"],
        ),
        ("grep -wl -e caf -e pour -e ste", ["src/odd/crlf.py"]),
        ("grep -lF -e .Steep( -e thé", ["src/odd/escape.py", "src/pot.py"]),
        ("grep -C1 -- --now", ["src/pot.py-7- ", "src/pot.py:8: steeper = steep  # --now"]),
        ("find *.md", ["docs/brewing.md"]),
        ("ls src", ["empty.py", "odd/", "pot.py"]),
    ],
)
def test_in_a_pipe(bundle, command, expected):
    done = sourcebook(*command.split(), env={"SOURCEBOOK_INDEX": str(bundle)})
    assert (done.stdout.splitlines(), done.stderr) == (expected, "")


def test_only_a_given_limit_cuts(bundle):
    assert sourcebook("read", "--index", bundle, "src/odd/large.py").stdout.endswith("\nL65001: needle\n")
    done = sourcebook("grep", "--index", bundle, "sip", "--limit", 1)
    assert (done.stdout, done.stderr) == (
        "cups/000.py:1: sip 0\n",
        "[Showing matches 1-1; more follow. Use --offset 2 to continue.]\n",
    )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["STEEP"], 1, "or --ignore-case"),
        (["("], 2, "--literal"),
        (["a", "b", "c"], 2, "one PATH"),
        (["a", "nowhere"], 2, "no file or folder"),
    ],
)
def test_exit_status(bundle, arguments, status, message):
    done = sourcebook("grep", "--index", bundle, *arguments, status=status)
    assert message in done.stderr
    assert not done.stdout


def test_json_has_highlights_in_characters(bundle):
    result = json.loads(
        sourcebook("grep", "--index", bundle, "--json", "-w", "needle|café", "src/odd/latin.py").stdout
    )
    assert result["lines"] == [
        {
            "path": "src/odd/latin.py",
            "line": 1,
            "text": "café needle",
            "is_match": True,
            "highlights": [[0, 4], [5, 11]],
        }
    ]


@not_on_windows("the test reads from a POSIX pseudo-terminal")
def test_on_a_terminal(bundle):
    screen, terminal = os.openpty()
    command = [SOURCEBOOK, "grep", "--index", bundle, "siren|^import k"]
    subprocess.run(command, stdout=terminal, env=os.environ | {"NO_COLOR": ""}, check=True)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as output:
        assert output.read(4096).decode().split("\r\n") == [
            "\x1b[35msrc/odd/escape.py\x1b[0m",
            "\x1b[32m1\x1b[0m: \\x1b[2J thé \x1b[31m\x1b[1msiren\x1b[0m",
            "",
            "\x1b[35msrc/pot.py\x1b[0m",
            "\x1b[32m1\x1b[0m: \x1b[31m\x1b[1mimport k\x1b[0mettle",
            "",
        ]


def test_closed_pipe_is_quiet(bundle):
    command = [SOURCEBOOK, "grep", "--index", bundle, "filler"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"src/odd/large.py:1: filler = 1\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
