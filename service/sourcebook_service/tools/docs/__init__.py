"""The `docs` provider: list, search and read documents."""

from typing import Any

from sourcebook_service.tools.docs.get import GET_DOC
from sourcebook_service.tools.docs.listing import LIST_DOCS
from sourcebook_service.tools.docs.search import SEARCH_DOCS, search_marked
from sourcebook_service.tools.tool import Tool

__all__ = ["GET_DOC", "LIST_DOCS", "SEARCH_DOCS", "TOOLS", "search_marked"]

TOOLS: list[Tool[Any, Any]] = [LIST_DOCS, SEARCH_DOCS, GET_DOC]
