"""Turns untrusted Markdown and source into HTML, in a child process that `process.Renderer` drives."""
