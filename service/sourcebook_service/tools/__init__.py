"""The tools. MCP, REST, the command line and the Help page all run these declarations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from sourcebook_service.tools.tool import Tool


class Registered(NamedTuple):
    """Enough to name a tool without importing it, so that a command loads only its own."""

    command: str
    declaration: str

    def load(self) -> "Tool[Any, Any]":
        module, name = self.declaration.split(":")
        tool: Tool[Any, Any] = getattr(import_module(f"{__name__}.{module}"), name)
        return tool


TOOLS = {
    "docs__list_docs": Registered("docs", "docs.listing:LIST_DOCS"),
    "docs__search_docs": Registered("search", "docs.search:SEARCH_DOCS"),
    "docs__get_doc": Registered("get", "docs.get:GET_DOC"),
    "docs__get_config_schema": Registered("schema", "config.schema:GET_CONFIG_SCHEMA"),
    "docs__list_projects": Registered("list", "docs.projects:LIST_PROJECTS"),
    "code__search": Registered("code", "code.search:SEARCH_CODE"),
    "code__grep": Registered("grep", "code.grep:GREP"),
    "code__read": Registered("read", "code.browse:READ"),
    "code__find": Registered("find", "code.browse:FIND"),
    "code__ls": Registered("ls", "code.browse:LS"),
    "code__symbols": Registered("symbols", "code.symbols:SYMBOLS"),
    "code__references": Registered("references", "code.references:REFERENCES"),
    "code__changes": Registered("changes", "code.changes:CHANGES"),
    "sys__now": Registered("now", "clock:NOW"),
}
