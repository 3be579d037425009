"""Definitions in source code."""
