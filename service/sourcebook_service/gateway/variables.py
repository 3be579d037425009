"""The `${…}` forms of MCP clients' files."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

REFERENCE = re.compile(
    r"\$\{(?:input:(?P<input>[\w.-]+)|(?:env[:.])?(?P<name>\w+|/)(?::-(?P<default>[^}]*))?)\}"
)
EDITOR_FOLDERS = (".vscode", ".cursor")


class Variables:
    def __init__(self, file: Path) -> None:
        folder = file.absolute().parent
        workspace = folder.parent if folder.name in EDITOR_FOLDERS else folder
        self.known = dict(os.environ) | {
            "workspaceFolder": str(workspace),
            "workspaceFolderBasename": workspace.name,
            "userHome": os.path.expanduser("~"),
            "pathSeparator": os.sep,
            "/": os.sep,
        }
        self.problem = ""
        """About a reference that had no value."""

    def expand(self, value: object) -> str:
        return REFERENCE.sub(self._value, str(value).lower() if isinstance(value, bool) else str(value))

    def expand_path(self, path: str) -> str:
        return os.path.expanduser(self.expand(path))

    def expand_values(self, values: Mapping[str, object]) -> dict[str, str]:
        return {key: self.expand(value) for key, value in values.items() if value is not None}

    def _value(self, reference: re.Match[str]) -> str:
        name, default = reference["name"], reference["default"]
        if reference["input"]:
            self.problem = f"only VS Code can ask for {reference[0]}. Use ${{env:NAME}} instead."
        elif default is not None:
            return self.known.get(name) or default
        elif name not in self.known:
            self.problem = f"the environment variable {name} is not set. Set it and restart."
        return self.known.get(name, "")
