"""Ranked search of the source. A page is a file, and its sections are chunks that follow its definitions."""
