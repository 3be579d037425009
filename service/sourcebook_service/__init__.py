"""Everything that faces a caller: the tools, MCP, REST, the Help page and the command line."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sourcebook_service.http.app import create_app

__all__ = ["create_app"]


def __getattr__(name: str) -> object:
    # The offline commands should not wait for the web stack.
    if name == "create_app":
        from sourcebook_service.http.app import create_app

        return create_app
    raise AttributeError(name)
