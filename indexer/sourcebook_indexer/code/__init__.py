"""The source snapshot, and grep, globs and symbols over it."""
