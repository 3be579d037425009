"""A sentence-embedding model in ONNX form: where its files come from, and running it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sourcebook_indexer.base.errors import SourcebookError, quoted

NETWORK_NAMES = "onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx"
TOKENIZER_NAME = "tokenizer.json"
MAX_TOKENS = 256
INSTALL_EXTRA = 'Install the `semantic` extra: pip install ".[semantic]", in a clone of Sourcebook.'

Vector = NDArray[np.float32]


class MissingExtra(SourcebookError):
    """The libraries that run a model are not installed."""


def model_files(model: str) -> tuple[bytes, bytes]:
    """The network and the tokenizer, from a folder or from Hugging Face."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        return _download(model)
    network = next((folder / name for name in NETWORK_NAMES if (folder / name).is_file()), None)
    if not network or not (folder / TOKENIZER_NAME).is_file():
        raise _not_a_model(model)
    return network.read_bytes(), (folder / TOKENIZER_NAME).read_bytes()


def _download(model: str) -> tuple[bytes, bytes]:
    try:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from huggingface_hub.errors import RemoteEntryNotFoundError
    except ImportError:
        raise MissingExtra(f"--semantic needs more libraries. {INSTALL_EXTRA}") from None

    def fetch(*names: str) -> bytes:
        # The cache comes first, so that a rebuild needs no network and keeps its embeddings.
        for name in names:
            if isinstance(cached := try_to_load_from_cache(model, name), str):
                return Path(cached).read_bytes()
            with suppress(RemoteEntryNotFoundError):
                return Path(hf_hub_download(model, name)).read_bytes()
        raise _not_a_model(model)

    try:
        return fetch(*NETWORK_NAMES), fetch(TOKENIZER_NAME)
    except SourcebookError:
        raise
    except Exception as error:
        raise SourcebookError(
            f"the model {quoted(model)} is not a folder, and Hugging Face did not deliver it "
            f"({type(error).__name__}). Check its name and the network, or name a folder that holds it."
        ) from None


def _not_a_model(model: str) -> SourcebookError:
    return SourcebookError(
        f"{quoted(model)} is not an embedding model in ONNX form: "
        f"it needs {TOKENIZER_NAME} and one of {', '.join(NETWORK_NAMES)}."
    )


class Model:
    """Safe to share between threads. An ONNX file is a graph of arithmetic, not a program."""

    def __init__(self, network: bytes, tokenizer: bytes) -> None:
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation
        except ImportError:
            raise MissingExtra(f"semantic search needs more libraries. {INSTALL_EXTRA}") from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            # The two take about as long, and neither holds the interpreter's lock.
            with ThreadPoolExecutor(1) as pool:
                compiled = pool.submit(lambda: Tokenizer.from_str(tokenizer.decode()).compile())
                self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
                self._tokenizer = compiled.result()
            self._truncation = Truncation(MAX_TOKENS)
            self._inputs = [given.name for given in self._session.get_inputs()]
            self.dimensions = len(self.embed("a trial"))
        except Exception as error:
            raise SourcebookError(
                f"the embedding model cannot be run: {quoted(error)}. Use another."
            ) from None

    def embed(self, text: str) -> Vector:
        """A unit vector. One text at a time: a quantised model's results depend on the rest of a batch."""
        encoding = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        ids = np.array([encoding.ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return unit(np.atleast_2d(states).mean(axis=0, dtype=np.float32))


def unit(vector: Vector) -> Vector:
    return vector / np.float32(np.linalg.norm(vector) or 1)
