"""Definitions in source code, found on demand: a bundle stores nothing for them.

`lookup` is the way in. `leads` finds the lines shaped like a definition, and `ranking` orders the answers.
Between them, in the process that `parsing` keeps, `regions` cuts out the code around each line and
`extraction` reads it by the rules in `grammars`.
"""
