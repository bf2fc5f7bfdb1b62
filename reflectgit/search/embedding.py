"""Sentence vectors from a local ONNX model: the one module that imports the `semantic` extra."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from reflectgit.base import Progress, ReflectError, quietly
from reflectgit.git import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.store import cache

_TOKENS = 256
_TEXT_CHARS = 2_000
_SAVE_EVERY = 500


def download(name: str, candidates: Sequence[str]) -> str:
    """Fetch a model from Hugging Face, with its progress bars. Returns the model's folder."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    try:
        folder = os.path.dirname(hf_hub_download(name, "tokenizer.json"))
    except Exception as error:  # the hub's client raises its HTTP library's errors as they come
        raise ReflectError(
            f"{name} could not be downloaded: {str(error).splitlines()[0]}",
            "Check the name and the network, or give a folder that holds the model",
        ) from error
    for candidate in candidates:
        with suppress(EntryNotFoundError, HfHubHTTPError):
            hf_hub_download(name, candidate)
            return folder
    raise ReflectError(f"{name} has no ONNX weights", "Choose a model that has")


class Model:
    def __init__(
        self, weights: str, tokenizer: str, repo: Repo | None = None, key: str = ""
    ) -> None:
        """Its vectors are kept under `key` in the cache of `repo`."""
        self._weights, self._tokenizer_file = weights, tokenizer
        self._repo, self._key = repo, key

    def cosines(self, entries: Sequence[Entry], text: str) -> list[float]:
        """Each lesson's cosine with the text; 0 for one with no vector yet."""
        if not self.vectors:
            return [0.0] * len(entries)
        scores: list[float] = (self.matrix(entries) @ self.embed(text)).tolist()
        return scores

    def near_pairs(
        self, entries: Sequence[Entry], subjects: Iterable[int], least: float
    ) -> set[tuple[int, int]]:
        matrix = self.matrix(entries)
        return {
            (min(index, other), max(index, other))
            for index in subjects
            for other in np.flatnonzero(matrix @ matrix[index] >= least).tolist()
            if other != index
        }

    def matrix(self, entries: Sequence[Entry]) -> Any:
        blank = bytes(len(next(iter(self.vectors.values()))))
        packed = b"".join(self.vectors.get(entry.blob, blank) for entry in entries)
        return np.frombuffer(packed, np.float16).reshape(len(entries), -1).astype(np.float32)

    def missing(self, entries: Iterable[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.blob not in self.vectors]

    def learn(self, entries: Iterable[Entry], progress: Progress = quietly) -> None:
        missing = self.missing(entries)
        # One at a time: padded into a batch, a quantised model gives each text a different vector.
        for done, entry in enumerate(progress("Embedding lessons", missing), 1):
            self.vectors[entry.blob] = self.embed(entry.lesson.text).astype(np.float16).tobytes()
            if self._repo and (done % _SAVE_EVERY == 0 or done == len(missing)):
                cache.save(self._repo, "vectors", self.vectors, self._key)

    def embed(self, text: str) -> Any:
        session, tokenizer = self._runtime
        text = text[:_TEXT_CHARS].encode("utf-8", "replace").decode()
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        inputs = {wanted.name: given[wanted.name] for wanted in session.get_inputs()}
        states = session.run(None, inputs)[0][0]
        vector = states.mean(axis=0) if states.ndim == 2 else states
        return vector / (np.linalg.norm(vector) or 1.0)

    @cached_property
    def vectors(self) -> dict[str, bytes]:
        """Each lesson's packed vector, by blob id."""
        return (self._repo and cache.load(self._repo, "vectors", self._key)) or {}

    @cached_property
    def _runtime(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        try:
            tokenizer = Tokenizer.from_file(self._tokenizer_file)
            session = onnxruntime.InferenceSession(self._weights, options, ["CPUExecutionProvider"])
        except Exception as error:  # both libraries raise plain exceptions
            raise ReflectError(
                f"the model at {self._weights} cannot be loaded", "Run `git reflect semantic setup`"
            ) from error
        tokenizer.no_padding()
        tokenizer.enable_truncation(_TOKENS)
        return session, tokenizer
