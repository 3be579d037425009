"""The files' text, as it was when the bundle was built."""
