"""tantivy over a manual's sections, as fast as we know how: one field, one segment, and no count of hits."""

import tantivy

HITS = 5
EXCERPT_CHARACTERS = 400
"""About the mean of Sourcebook's."""


def write(folder, sections):
    """Takes each section's place, heading and text."""
    schema = tantivy.SchemaBuilder()
    schema.add_bytes_field("label", stored=True)
    schema.add_text_field("text", stored=True, tokenizer_name="en_stem")
    writer = tantivy.Index(schema.build(), path=str(folder)).writer(500_000_000, 1)
    for place, heading, text in sections:
        writer.add_document(tantivy.Document(label=f"{place} — {heading}".encode(), text=text))
    writer.commit()
    writer.wait_merging_threads()


class Sections:
    def __init__(self, folder):
        self._index = tantivy.Index.open(str(folder))
        self._schema, self._searcher = self._index.schema, self._index.searcher()

    def _found(self, words):
        query = self._index.parse_query(words, ["text"])
        generator = tantivy.SnippetGenerator.create(self._searcher, query, self._schema, "text")
        generator.set_max_num_chars(EXCERPT_CHARACTERS)
        for _, address in self._searcher.search(query, HITS, count=False).hits:
            document = self._searcher.doc(address)
            yield document.get_first("label"), generator.snippet_from_doc(document)

    def excerpts(self, words):
        return [(label, snippet.fragment()) for label, snippet in self._found(words)]

    def marked_excerpts(self, words):
        return [(label, snippet.fragment(), snippet.highlighted()) for label, snippet in self._found(words)]
