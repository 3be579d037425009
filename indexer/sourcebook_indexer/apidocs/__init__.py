"""API reference made from the symbol table, as documents of its own or in the place of a page's stubs."""
