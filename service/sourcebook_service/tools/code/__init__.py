"""The `code` provider: the files of the very version that was indexed."""
