import json
import re
import sys

import pytest

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.project.model import Reason, Role
from sourcebook_indexer.project.stored_text import read_file
from sourcebook_indexer.sources.installed import Installed
from sourcebook_indexer.sources.openers import open_source
from tests.support import VENV_PYTHON, create_venv, link_folder, write_tree

METADATA = """Metadata-Version: 2.1
Name: Tea_Pot
Version: 1.10
Project-URL: Funding, https://github.com/sponsors/acme
Project-URL: Tracker, https://github.com/acme/teapot/issues
Description-Content-Type: text/markdown; charset=UTF-8

# Thé

    indented
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop") / ".venv"
    packages = create_venv(folder)
    trap = f"import pathlib; pathlib.Path({str(folder / 'ran')!r}).touch()"
    owned = {"pot/__init__.py": trap, "pot/tests/test_a.py": "", "shared/lid.py": "", "pot.pth": trap}
    checkout = write_tree(folder.parent / "my cup", {"cup.py": "", "docs/use.md": ""})
    others = {
        "shared/other.py": "",
        "docs/other.md": "",
        "tea_pot-1.10.dist-info/METADATA": METADATA,
        "tea_pot-1.10.dist-info/RECORD": "".join(f"{path},,\n" for path in [*owned, "../../../bin/activate"]),
        "tea_pot-1.10.dist-info/top_level.txt": "pot\n",
        "cup-0.3.dist-info/METADATA": "Name: cup\nVersion: 0.3\n",
        "cup-0.3.dist-info/direct_url.json": json.dumps(
            {"url": checkout.as_uri(), "dir_info": {"editable": True}}
        ),
        "spoon-2.egg-info/PKG-INFO": "Name: spoon\nVersion: 2\n",
        "spoon/stir.py": "",
    }
    write_tree(packages, owned | others)
    return folder


def test_a_distribution_is_read_without_running_any_of_it(environment):
    with open_source("python:TEA.pot", python=str(environment / VENV_PYTHON).removesuffix(".exe")) as project:
        assert (project.name, project.version, project.origin) == ("tea-pot", "1.10", "python:tea-pot")
        assert [file.path for file in project.files] == ["README.md", "pot/__init__.py", "shared/lid.py"]
        assert read_file(project.files[0]).decode() == "# Thé\n\n    indented\n"
        assert {left.path: left.reason for left in project.omissions}["pot/tests/"] == Reason.TEST
    assert not (environment / "ran").exists()


def test_an_editable_install_is_read_from_its_folder(environment, describe):
    project = describe("python:cup", python=str(environment))
    assert (project.name, project.version) == ("cup", "0.3+dev")
    assert [file.path for file in project.files] == ["cup.py", "docs/use.md"]


def test_an_environment_may_share_its_name_with_a_program(environment, describe, monkeypatch, tmp_path):
    link_folder(tmp_path / "env", environment)
    monkeypatch.chdir(tmp_path)
    assert describe("python:spoon", python="env").version == "2"


def test_a_system_package_needs_no_list_of_files(environment, fates):
    assert fates("python:spoon", python=str(environment)) == {"spoon/stir.py": Role.SOURCE}


def test_the_environment_is_the_active_one_else_the_folders_and_never_our_own(
    environment, describe, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VIRTUAL_ENV", str(environment))
    assert describe("python:spoon").version == "2"
    monkeypatch.delenv("VIRTUAL_ENV")
    with pytest.raises(SourcebookError, match=r"no Python environment.*--python"):
        describe("python:msgspec")
    monkeypatch.chdir(environment.parent)
    assert describe("python:spoon").version == "2"


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("python:teapot", {}, "Did you mean one of: tea-pot"),
        ("python:pot", {}, "belongs to python:tea-pot"),
        ("python:msgspec", {}, "is not installed in"),
        ("python:cup", {"ref": "v1"}, "--ref is for git"),
        ("python:no-such-teapot", {"python": sys._base_executable}, "is not installed in"),
        ("python:cup", {"python": __file__}, "is not a Python interpreter"),
    ],
)
def test_a_distribution_that_cannot_be_read_is_explained(environment, describe, source, options, message):
    with pytest.raises(SourcebookError, match=message):
        describe(source, **{"python": str(environment)} | options)


@pytest.mark.parametrize(
    "files",
    [
        {
            "pyproject.toml": """[project]
                dependencies = ["Tea_Pot[glass]>=1", "absent", "old; python_version < '3.9'"]
                optional-dependencies.dev = ["pytest"]""",
            "requirements.txt": "pinned-indirect==1",
        },
        {
            "pyproject.toml": """[tool.poetry.dependencies]
                python = "^3.9"
                tea-pot = "^1"
                absent = [{version = "1", python = "<3.9"}, {version = "2", python = "^3.9"}]
                old = {version = "1", python = "<3.9"}
                extra = {version = "1", optional = true}"""
        },
        {"setup.cfg": "[options]\ninstall_requires =\n  tea-pot # why\n  absent\n  old;python_version<'3'"},
        {
            "requirements.txt": "-r in/base.txt\r\n-e .\r\ntea.pot \\\r\n --hash=md5:0".encode("utf-16"),
            "in/base.txt": "-r ../requirements.txt\n-e git+file:///a#egg=absent\nlocal.whl",
        },
        {
            "requirements.txt": "absent==1\n    # via -r requirements.in\nindirect==2\n    # via absent\n"
            "tea-pot==1.10\n    # via\n    #   shop (pyproject.toml)\n    #   absent\n"
        },
        {
            "requirements.txt": "-e .\nabsent==1 \\\n    --hash=sha256:0\n    # via myapp\nindirect==2\n"
            "    # via absent\ntea-pot==1.10\n    # via\n    #   absent\n    #   myapp\n"
        },
        {
            "pyproject.toml": """[project]
                name = "shop"
                dependencies = ["till"]
                [tool.uv.workspace]
                members = ["packages/*"]
                exclude = ["packages/old"]""",
            "packages/till/pyproject.toml": "[project]\nname = 'till'\ndependencies = ['tea-pot', 'absent']",
            "packages/old/pyproject.toml": "[project]\nname = 'old'\ndependencies = ['cup']",
        },
        {
            "Pipfile": """[packages]
                tea-pot = "*"
                absent = {version = "*", extras = ["x"]}
                old = {version = "*", sys_platform = "== 'beos'"}
                shop = {path = ".", editable = true}
                [dev-packages]
                pytest = "*" """
        },
        {
            "pyproject.toml": "[tool.setuptools.dynamic]\ndependencies = {file = ['a.txt', 'in/b.txt']}",
            "a.txt": "tea-pot",
            "in/b.txt": "absent",
        },
        {"setup.cfg": "[options]\ninstall_requires = file: a.txt", "a.txt": "tea-pot\nabsent"},
        {
            "pyproject.toml": """[tool.poetry.dependencies]
                tea-pot = {version = "1", python = "~2.7 || ^3.6"}
                absent = {version = "1", python = "<3.0 || >=3.5,!=3.6.*"}
                old = {version = "1", python = "~2.7 || 3.6"}"""
        },
    ],
)
def test_direct_dependencies_are_listed_whether_installed_or_not(environment, root, files):
    packages, problems = Installed(write_tree(root, files), str(environment)).direct()
    assert ([package.label for package in packages], list(problems)) == (["tea-pot@1.10"], ["python:absent"])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"setup.py": "setup(install_requires=['cup'])"}, r"setup\.py is not read.*python:DIST"),
        ({"pyproject.toml": "[project"}, "cannot read the dependencies in"),
    ],
)
def test_missing_or_broken_dependency_lists_are_explained(environment, root, files, message):
    assert re.search(
        message, Installed(write_tree(root, files), str(environment)).direct().problems["python"]
    )
