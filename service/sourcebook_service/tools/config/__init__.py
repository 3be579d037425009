"""The tools about the documented application's configuration."""
