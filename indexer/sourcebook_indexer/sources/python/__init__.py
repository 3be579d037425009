"""Installed Python distributions, and those that a project depends on."""
