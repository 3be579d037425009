"""Bundles on disk: the manifest, checksummed parts, atomic publishing and the library's folders."""
