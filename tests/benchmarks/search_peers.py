"""Other search engines, each set up as its own documentation suggests for English text."""

import re
import shutil

from msgspec.structs import replace

from sourcebook_indexer.base.progress import silent
from sourcebook_indexer.search.analysis import words
from sourcebook_indexer.search.docs_index import DocsIndex
from sourcebook_indexer.search.index.whoosh_writer import importing_whoosh
from sourcebook_indexer.search.store import Store
from sourcebook_indexer.search.writer import write_docs
from sourcebook_indexer.store.parts import open_unsealed
from tests.benchmarks.harness import WORK, Skipped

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


class ChunkedBm25s:
    """Over chunks of 40 lines. It gets each identifier's pieces beside the whole, as code needs."""

    def __init__(self, files):
        self._chunks = [
            (path, start + 1, start + len(chunk), "\n".join(chunk))
            for path, text in files.items()
            for lines in [text.split("\n")]
            for start in range(0, len(lines), 40)
            for chunk in [lines[start : start + 40]]
        ]
        self._engine = Bm25s([_with_pieces(f"{path} {text}") for path, _, _, text in self._chunks], None)

    def _ranked(self, query, limit):
        return [self._chunks[number] for number in self._engine.search(_with_pieces(query), limit)]

    def best_chunks(self, query, limit):
        return [chunk[:3] for chunk in self._ranked(query, limit)]

    def best_of_each_file(self, query, limit):
        best = {}
        for path, first, last, _ in self._ranked(query, 50 * limit):
            best.setdefault(path, (path, first, last))
        return list(best.values())[:limit]

    def reply(self, query):
        return "\n".join(f"{path}:{first}\n{text}" for path, first, _, text in self._ranked(query, 5))


def _with_pieces(text):
    compounds = re.findall(r"\b\w*(?:_|[a-z][A-Z])\w*", text)
    return " ".join([text, *re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", " ".join(compounds))])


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

    def search(self, query, limit):
        parsed = self._index.parse_query(plain_words(query), ["text"])
        hits = self._searcher.search(parsed, limit, count=False).hits
        return [self._searcher.doc(address)["number"][0] for _, address in hits]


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


def reweighted(bundle, weights):
    """Ourselves as a peer: the bundle's documents, indexed again with other weights."""
    store, folder = bundle.docs, _emptied(WORK / "ablation")
    documents = [replace(store.parsed(each.id), text=store.document(each.id).text) for each in store.entries]
    write_docs(folder, documents, model=None, previous=None, progress=silent, weights=weights)
    return DocsIndex(Store(open_unsealed(folder)), weights)
