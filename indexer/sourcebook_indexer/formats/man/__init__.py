"""Manual pages, written with the man or the mdoc macros."""
