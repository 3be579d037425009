"""Where a project comes from, its settings, and which of its files belong in a bundle."""
