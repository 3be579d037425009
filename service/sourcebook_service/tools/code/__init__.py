"""The `code` provider: the files of the very version that was indexed."""

from sourcebook_service.tools.code.source import source_of

__all__ = ["source_of"]
