"""A documentation site, crawled into a project."""
