"""What counts as a definition: one module for each family of tree-sitter grammars."""
