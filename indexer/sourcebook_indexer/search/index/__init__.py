"""An inverted index of pages and their sections: counted, written as a Whoosh index, and read back."""
