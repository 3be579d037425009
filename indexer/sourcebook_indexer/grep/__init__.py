"""Regular expressions and globs over a snapshot: patterns, the prefilter and the scan."""
