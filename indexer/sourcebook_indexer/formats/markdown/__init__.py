"""Markdown and its dialects: MDX, MkDocs, Docusaurus, VitePress, Mintlify, Hugo and MyST."""
