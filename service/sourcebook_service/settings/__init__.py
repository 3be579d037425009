"""Sourcebook's own configuration."""
