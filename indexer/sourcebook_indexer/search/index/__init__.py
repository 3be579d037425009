"""Postings: counted, written as a Whoosh index, and read back."""
