"""Sentence embeddings from MiniLM, run by ONNX. They need the `embeddings` extra, and a download of 23 MB once."""

import logging
import time
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from nightdesk.errors import NightdeskError
from nightdesk.storage.files import write_file
from nightdesk.text import one_line

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

log = logging.getLogger(__name__)

MODEL = "Xenova/all-MiniLM-L6-v2"
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
_PACKAGES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
_MAX_TOKENS = 256  # what the model was trained on
_RETRY_SECONDS = 24 * 3600


class NoEmbeddings(NightdeskError):
    """The extra or the model is missing. Whoever can do without goes on, and passes the message along."""


class Embedder:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        try:
            tokenizer = Tokenizer.from_file(folder / FILES[0])
            tokenizer.padding, tokenizer.truncation = None, Truncation(_MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(str(folder / FILES[1]), providers=["CPUExecutionProvider"])
        except Exception as error:  # neither library has an error class of its own
            cause = one_line(str(error), 100)
            raise NoEmbeddings(f"The model in {folder} cannot be loaded ({cause}). Delete that folder.") from None

    def __call__(self, text: str) -> "NDArray[np.float32]":
        """A unit vector. Texts go one at a time, since a quantised model's output depends on the rest of a batch."""
        import numpy as np

        ids = np.array([self._tokenizer.encode(text[: 20 * _MAX_TOKENS]).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)


def model_folder(home: Path) -> Path:
    return home / "models" / MODEL.partition("/")[2]


def load_embedder(home: Path, *, retry: bool = False) -> Embedder:
    """Downloads the model if need be. After a failure it waits a day, unless told to `retry`."""
    if not all(map(find_spec, _PACKAGES)):
        raise NoEmbeddings("To search by meaning too, install nightdesk[embeddings].")
    folder = model_folder(home)
    if not all((folder / name).is_file() for name in FILES):
        failure = folder / "download-failed"
        waiting = not retry and failure.exists() and time.time() - failure.stat().st_mtime < _RETRY_SECONDS
        if waiting or not _download(folder, failure):
            raise NoEmbeddings(
                f"{MODEL} could not be downloaded. Try again with `nightdesk find --reindex`, "
                f"or put its {' and '.join(FILES)} in {folder}."
            )
    return Embedder(folder)


def _download(folder: Path, failure: Path) -> bool:
    from huggingface_hub import hf_hub_download

    log.info("Downloading %s (23 MB), once.", MODEL)
    try:
        for name in FILES:
            hf_hub_download(MODEL, name, local_dir=folder)
    except Exception as error:  # the hub passes on whatever its HTTP library raises
        write_file(failure, one_line(f"{type(error).__name__}: {error}", 500))
        return False
    return True
