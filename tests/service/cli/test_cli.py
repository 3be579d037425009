import os
import subprocess
import sys
from contextlib import suppress

import pytest

from sourcebook_service.cli.commands import run
from tests.support import SOURCEBOOK, not_on_windows, sourcebook, write_tree

ESCAPE = "\x1b]0;owned\x07"
needs_terminal = not_on_windows("the test reads from a POSIX pseudo-terminal")


@pytest.fixture(scope="module")
def bundle(make_bundle):
    page = f"# Tea {ESCAPE}\n\nSteep {ESCAPE} thé.\n"
    return make_bundle({"README.md": page, "pot.py": f"steep = '{ESCAPE}'\n" * 20_000})


def on_terminal(*arguments):
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen([SOURCEBOOK, *map(str, arguments)], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode()


@needs_terminal
@pytest.mark.parametrize(
    "command", ["search steep", "docs", "get README", "grep Steep", "read README.md", "symbols steep"]
)
def test_indexed_text_never_drives_the_terminal(bundle, command):
    shown = on_terminal(*command.split(), "--index", bundle)
    assert "owned" in shown
    assert "\x1b]" not in shown


@needs_terminal
def test_progress_shows_on_a_terminal(tmp_path):
    project = write_tree(tmp_path / "tea", {"README.md": "# Tea\n"})
    assert "Reading documents" in on_terminal("index", project, "--out", tmp_path / "out")


def test_a_closed_pipe_is_quiet(bundle):
    command = [SOURCEBOOK, "read", "pot.py", "--index", bundle]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0


def test_output_is_utf8_whatever_the_locale(bundle):
    assert "thé" in sourcebook("get", "README", "--index", bundle, env={"PYTHONIOENCODING": "ascii"}).stdout


def test_the_module_runs_the_command_and_its_bytes_are_the_same_on_every_platform(bundle):
    command = [sys.executable, "-m", "sourcebook_service", "grep", "-g", "*.md", "--index", bundle]
    assert subprocess.check_output([*command, "thé"]).endswith("thé.\n".encode())
    assert subprocess.run([*command, "coffee"], capture_output=True).returncode == 1


def test_a_mistyped_command_is_corrected():
    assert "Did you mean one of: search" in sourcebook("serach", status=2).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Commands:"),
        ("--json ls", "go after its name"),
        ("read", "PATH is missing"),
        ("search", "QUERY is missing"),
        ("grep -i", "PATTERN is missing"),
        ("grep a b c", "Give one PATH"),
        ("ls a b", '"b" is one word too many'),
        ("ls --lim 1", "Did you mean one of: --limit"),
        ("ls -x", "no such option: -x"),
        ("ls --limit", "--limit option requires 1 argument"),
        ("ls --json=yes", "--json option does not take a value"),
        ("ls --limit 0", 'at least 1, not "0"'),
        ("serve --port x", 'from 0 to 65535, not "x"'),
        ("serve --deps absent", "does not exist"),
        ("serve --config .", "is a folder"),
        ("connect cursor --deps --url http://127.0.0.1", "Add only --key"),
    ],
)
def test_a_wrong_use_gets_the_usage_and_the_cause(words, message, capsys):
    assert run(words.split()) == 2
    printed = capsys.readouterr()
    assert not printed.out
    assert printed.err.startswith("Usage: sourcebook ")
    assert message in printed.err


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("grep -ie -x -e STEEP README.md", "Steep"),
        ("grep Steep -FC0 --glob=*.md", "Steep"),
        ("grep -- -?Steep", "Steep"),
        ("search -Wno-error --steep -n1", "README"),
        ("read --limit 9 pot.py --limit 1 --offset=2", "\nL2: steep"),
        ("ls --help", "--index=BUNDLE"),
    ],
)
def test_options_are_read_as_other_programs_read_them(bundle, words, shown, capsys):
    name, *rest = words.split()
    assert run([name, "--index", str(bundle), *rest]) == 0
    assert shown in capsys.readouterr().out


def test_index_says_when_a_local_bundle_hides_the_library(tmp_path):
    project = write_tree(tmp_path / "tea", {"README.md": "# Tea\n"})

    def warns(*arguments, **env):
        env["SOURCEBOOK_HOME"] = str(tmp_path / "library")
        return "./build" in sourcebook("index", project, *arguments, cwd=tmp_path, env=env).stderr

    assert not warns()
    assert not warns("--out", "build")
    assert warns()
    assert not warns(SOURCEBOOK_INDEX="tea")


@pytest.mark.parametrize("command", [["info"], ["get", "README"], ["ls"]])
def test_a_choice_of_project_is_asked_for_by_its_flag(bundle, make_bundle, command):
    other = make_bundle({"README.md": "# Cups\n"}, name="cups")
    refusal = sourcebook(*command, "--index", bundle, "--index", other, status=2).stderr
    assert "Set --project to one of: cups@dev, teapot@dev" in refusal
