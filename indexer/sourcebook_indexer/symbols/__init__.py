"""The symbol table: what each source file defines and imports, stored at build time."""
