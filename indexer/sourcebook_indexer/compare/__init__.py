"""Compares one version of a project with another, and its documents with its code."""
