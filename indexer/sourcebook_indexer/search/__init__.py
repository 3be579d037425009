"""Ranked search. `analysis`, `index/`, `query` and `ranking` are the engine, which knows only pages and their
sections. `code/` feeds it the source, and the other modules feed it the documents.
"""
