"""The manual names everything that a user can type. `sourcebook check` sees to its links."""

import json
import re

import pytest

from sourcebook_indexer.project.settings import ProjectSettings
from sourcebook_service.cli.commands import COMMANDS, TOOL_COMMANDS, load_command
from sourcebook_service.service import Service
from tests.support import REPOSITORY

PAGES = {path.name: path.read_text("utf-8") for path in (REPOSITORY / "corpus").glob("*.md")}
MANUAL = "\n".join(PAGES.values())


def test_every_tool_and_argument_is_documented(own_bundle):
    for listing in Service([own_bundle]).toolbox.listings(on_mcp=True):
        name, schema = listing.definition["name"], listing.definition["inputSchema"]
        (arguments,) = re.findall(rf"^\| \[?`{name}`.*? \|(.*?)\|", PAGES["tools.md"], re.M)
        assert set(re.findall(r"`(\w+)`", arguments)) == set(schema["properties"]), name


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_flag_is_documented(name):
    assert f"`sourcebook {name}" in PAGES["cli.md"]
    about = "\n".join(page for page in PAGES.values() if f"sourcebook {name}" in page)
    arguments = TOOL_COMMANDS[name].load().arguments.__struct_fields__ if name in TOOL_COMMANDS else ()
    derived = {f"--{argument.replace('_', '-')}" for argument in arguments}
    for option in load_command(name).options:
        for flag in (flag for flag in option.spellings.split() if flag not in derived):
            assert re.search(rf"[`\s]{flag}[`\s]", about), f"{name} {flag}"


def test_every_server_setting_is_documented():
    for key, schema in json.loads((REPOSITORY / "corpus/config-schema.json").read_text("utf-8"))[
        "properties"
    ].items():
        for name in [f"{key}.{child}" for child in schema.get("properties", ())] or [key]:
            assert f"`{name}`" in PAGES["configuration.md"]


def test_every_project_setting_is_documented():
    for key in ProjectSettings.__struct_fields__:
        for name in [
            f"{key}.{child}" for child in getattr(getattr(ProjectSettings(), key), "__struct_fields__", ())
        ] or [key]:
            assert f"`{name}`" in PAGES["indexing.md"]


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text("utf-8")
    assert set(re.findall(r"\(corpus/([\w-]+\.md)", readme)) == set(PAGES)
