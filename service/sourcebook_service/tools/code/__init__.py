"""The `code` provider: the files of the very version that was indexed."""

from typing import Any

from sourcebook_service.tools.code.browse import FIND, LS, READ
from sourcebook_service.tools.code.grep import GREP, HIGHLIGHTING_GREP
from sourcebook_service.tools.code.source import existing_file, source_of
from sourcebook_service.tools.tool import Tool

__all__ = ["FIND", "GREP", "HIGHLIGHTING_GREP", "LS", "READ", "TOOLS", "existing_file", "source_of"]

TOOLS: list[Tool[Any, Any]] = [GREP, READ, FIND, LS]
