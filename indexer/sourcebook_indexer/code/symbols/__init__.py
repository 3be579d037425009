"""Definitions in source code, found on demand: a bundle stores nothing for them.

`lookup` is the way in. `leads` finds the lines shaped like a definition, `regions` cuts out the code around
them, `parsed` reads that by the rules in `grammars`, and `ranking` orders what it finds.
"""
