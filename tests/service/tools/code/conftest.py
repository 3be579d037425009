import shutil
import subprocess

import pytest

from tests.support import WINDOWS, serving, sourcebook, write_tree

FILES = {
    "sourcebook.yaml": "repository: https://github.com/tea/teapot\ncode:\n  include: [conf/live.yaml]\n",
    "conf/live.yaml": "flavour: lapsang\n",
    "docs/brewing.md": "# Brewing\n\nCall steep() and wait.\n",
    "src/pot.py": (
        "import kettle\n\n\ndef steep(leaves):\n    return leaves.Steep()\n\n\nsteeper = steep  # --now\n"
    ),
    "src/empty.py": "",
    "src/odd/crlf.py": "pour\r\n",
    "src/odd/feed.py": "a\n\f\nneedle\n",
    "src/odd/latin.py": b"caf\xe9 needle\n",
    "src/odd/wide.py": "x" * 50_000 + "needle" + "é" * 20_000 + "\nend\n",
    "src/odd/large.py": "filler = 1\n" * 65_000 + "needle\n",
    "src/odd/backtrack.py": "a" * 60 + "!\n",
    "src/odd/escape.py": "\x1b[2J thé siren\n",
    "tests/test_pot.py": "def test_steep(): ...\n",
    **{
        f"cups/{cup:03}.py": "".join(
            f"{'sip' if line % 7 in (0, 1, 3) and line < 25 else 'rest'} {line}\n" for line in range(40)
        )
        for cup in range(150)
    },
}


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    tree = write_tree(tmp_path_factory.mktemp("project") / "teapot", FILES)
    if not WINDOWS:
        (tree / "README.md").symlink_to("docs/brewing.md")
    git = ["git", "-C", tree, "-c", "user.name=Ann", "-c", "user.email=ann@example.org"]
    for command in "init", "add .", "commit --no-gpg-sign -m Brew", "tag --no-sign v1":
        if shutil.which("git"):
            subprocess.run(git + command.split(), check=True, capture_output=True)
    sourcebook("index", tree, "--out", tree.with_name("bundle"))
    return tree.with_name("bundle")


@pytest.fixture(scope="session")
def server(bundle, tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    (folder / "conf").mkdir()
    (folder / "conf/live.yaml").write_text("flavour: assam\n")
    (folder / "settings.yaml").write_text(f"appConfig: {folder / 'conf/live.yaml'}\n")
    with serving("--index", bundle, "--config", folder / "settings.yaml") as server:
        yield server
