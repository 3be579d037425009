"""Other search engines, each set up as its own documentation suggests for English text."""

import shutil

from sourcebook_indexer.search.analysis import words
from sourcebook_indexer.search.index.whoosh_reader import importing_whoosh
from tests.benchmarks.harness import Skipped

with importing_whoosh():
    import whoosh.index
    from whoosh import analysis, fields, qparser

try:
    import bm25s
    import Stemmer
    import tantivy
except ImportError as error:
    raise Skipped(f"needs {error.name}, from the `bench` group") from None


def plain_words(query):
    """Keeps punctuation and operators from a peer's query parser."""
    return " ".join(
        words(query.lower().replace("-", " ").replace("'", " ").replace("+", " ").replace("#", " "))
    )


class Bm25s:
    def __init__(self, texts, folder):
        self._options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
        self._index = bm25s.BM25()
        self._index.index(bm25s.tokenize(texts, **self._options), show_progress=False)
        self._count = len(texts)

    def search(self, query, limit):
        tokens = bm25s.tokenize(query, **self._options)
        numbers, scores = self._index.retrieve(tokens, k=min(limit, self._count), show_progress=False)
        return [number for number, score in zip(numbers[0], scores[0], strict=True) if score > 0]


class Tantivy:
    def __init__(self, texts, folder):
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("text", stored=True, tokenizer_name="en_stem")
        schema.add_unsigned_field("number", stored=True)
        self._schema = schema.build()
        self._index = tantivy.Index(self._schema, path=str(_emptied(folder)))
        writer = self._index.writer(500_000_000, 1)
        for number, text in enumerate(texts):
            writer.add_document(tantivy.Document.from_dict({"text": text, "number": number}, self._schema))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self._searcher = self._index.searcher()

    def _found(self, query, limit):
        parsed = self._index.parse_query(query, ["text"])
        hits = self._searcher.search(parsed, limit, count=False).hits
        return parsed, [self._searcher.doc(address) for _, address in hits]

    def search(self, query, limit):
        return [document["number"][0] for document in self._found(plain_words(query), limit)[1]]

    def snippets(self, query, limit):
        parsed, documents = self._found(query, limit)
        generator = tantivy.SnippetGenerator.create(self._searcher, parsed, self._schema, "text")
        return [generator.snippet_from_doc(document).fragment() for document in documents]


class StockWhoosh:
    def __init__(self, texts, folder):
        schema = fields.Schema(text=fields.TEXT(analysis.StemmingAnalyzer()))
        self._index = whoosh.index.create_in(_emptied(folder), schema)
        with self._index.writer() as writer:
            for text in texts:
                writer.add_document(text=text)

    def search(self, query, limit):
        parsed = qparser.QueryParser("text", self._index.schema, group=qparser.OrGroup).parse(
            plain_words(query)
        )
        with self._index.searcher() as searcher:
            return [hit.docnum for hit in searcher.search(parsed, limit=None)[:limit]]


def _emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
