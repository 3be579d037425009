"""Document search: analysis, the Whoosh index, ranking and snippets."""
