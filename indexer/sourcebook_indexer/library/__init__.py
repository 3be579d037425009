"""The user's folder of bundles, and the set of them that a command or a server answers from."""
