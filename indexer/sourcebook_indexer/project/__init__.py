"""A project's settings, name, version and links, and which of its files belong in a bundle."""
