"""The `docs` provider: list, search and read documents."""
