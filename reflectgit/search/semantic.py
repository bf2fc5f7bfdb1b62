"""Ranking by meaning: choosing a model, and using it when there is one."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from reflectgit.base import ReflectError, ids
from reflectgit.git import Repo
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.store import files, places

if TYPE_CHECKING:
    from reflectgit.search.embedding import Model

# Each lesson's cosine with the text, if the model can give them now.
Meaning = Callable[[Sequence[Entry], str], Sequence[float] | None]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_EXTRA = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
_HOOK_EMBEDDINGS = 5


class Choice(NamedTuple):
    """The model that this user chose for all their repositories. No committed file can choose."""

    name: str = ""
    weights: str = ""
    tokenizer: str = ""
    hooks: bool = False

    @property
    def obstacle(self) -> str:
        """Why recall falls back to words alone; empty if it does not."""
        if not self.name:
            return "no embedding model is set up"
        if not (os.path.isfile(self.weights) and os.path.isfile(self.tokenizer)):
            return f"the files of the embedding model {self.name} are gone"
        return "" if has_extra() else "the `semantic` extra is not installed"


def chosen() -> Choice:
    return files.read_record(places.user_config("semantic.json"), Choice())


def has_extra() -> bool:
    from importlib.util import find_spec

    return all(map(find_spec, _EXTRA))


def set_up(name: str, hooks: bool) -> Choice:
    """Use a folder, or download by name. Nothing else ever downloads."""
    if not has_extra():
        raise ReflectError(
            "the `semantic` extra is not installed",
            "Reinstall reflectgit with [semantic], on Python 3.14 or older",
        )
    from reflectgit.search import embedding

    folder = os.path.abspath(name) if os.path.isdir(name) else embedding.download(name, _WEIGHTS)
    weights = next(filter(os.path.isfile, (os.path.join(folder, file) for file in _WEIGHTS)), "")
    choice = Choice(name, weights, os.path.join(folder, "tokenizer.json"), hooks)
    if choice.obstacle:
        raise ReflectError(f"{name} holds no model", "It needs tokenizer.json and model.onnx")
    embedding.Model(choice.weights, choice.tokenizer).embed("a trial")
    files.write_json(places.user_config("semantic.json"), choice._asdict())
    return choice


def switch_off() -> None:
    files.remove(places.user_config("semantic.json"))


def model(repo: Repo, *, for_hook: bool = False) -> "Model | None":
    choice = chosen()
    if (for_hook and not choice.hooks) or choice.obstacle:
        return None
    from reflectgit.search.embedding import Model

    key = ids.digest(f"{os.path.realpath(choice.weights)}\0{files.modified(choice.weights)}", 8)
    return Model(choice.weights, choice.tokenizer, repo, key)


def meaning(library: Library, *, for_hook: bool = False) -> Meaning | None:
    """Give the source of cosines, or `None` without a model. A hook never waits for many vectors."""
    embedder = model(library.repo, for_hook=for_hook)
    if embedder is None:
        return None

    def cosines(entries: Sequence[Entry], text: str) -> Sequence[float] | None:
        from reflectgit.store import error_log, hook_runtime

        if for_hook and len(embedder.missing(entries)) > _HOOK_EMBEDDINGS:
            hook_runtime.start_in_background(library.repo, "index")
            return None
        try:
            embedder.learn(entries, library.patience.progress)
            return embedder.cosines(entries, text)
        except ReflectError as error:
            error_log.log(library.repo, "semantic", error)
            return None

    return cosines
