"""A sentence model in ONNX form, from a folder or by its name on the Hugging Face hub."""

import json
import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from plans.model import digest

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_MOST_TOKENS, _BATCH = 256, 16


class ModelUnavailable(Exception):
    pass


class Model:
    def __init__(self, weights: Path, vocabulary: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read on import
        import onnxruntime
        from tokenizers import Tokenizer

        settings = json.loads(vocabulary.read_text("utf-8"))
        # The methods for these differ between releases of tokenizers; the file's format does not.
        cut = {"direction": "Right", "max_length": _MOST_TOKENS, "strategy": "LongestFirst"}
        settings |= {"truncation": cut | {"stride": 0}, "padding": None}
        tokenizer: Any = Tokenizer.from_str(json.dumps(settings))
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        with weights.open("rb") as file:
            file.seek(weights.stat().st_size // 2)
            self.id = digest(f"{weights.stat().st_size}:{file.read(65536).hex()}", 12)
        self.size: int = self.embed(["probe"]).shape[1]

    def embed(self, texts: Sequence[str]) -> Any:
        """One row of length 1 for each text: the mean of its tokens."""
        import numpy as np

        ids = [self._tokenizer.encode(text[: 20 * _MOST_TOKENS]).ids for text in texts]
        order = sorted(range(len(ids)), key=lambda number: len(ids[number]))
        names = {one.name for one in self._session.get_inputs()}
        rows: dict[int, Any] = {}
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            tokens = np.zeros((len(batch), len(ids[batch[-1]])), np.int64)
            mask = np.zeros_like(tokens)
            for row, number in enumerate(batch):
                tokens[row, : len(ids[number])], mask[row, : len(ids[number])] = ids[number], 1
            given = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": 0 * mask}
            output = self._session.run(None, {name: given[name] for name in names})[0]
            pooled = (output * mask[:, :, None]).sum(1) if output.ndim == 3 else output
            rows |= dict(zip(batch, pooled / np.linalg.norm(pooled, axis=1)[:, None], strict=True))
        return np.array([rows[number] for number in range(len(ids))], np.float32)


@lru_cache(maxsize=1)
def load(name: str, root: Path) -> Model:
    """Raises ModelUnavailable. A server that answers many searches loads it once."""
    try:
        folder = root / Path(name).expanduser()
        if folder.is_dir() or name.startswith(("/", ".", "~")):
            weights = next((folder / one for one in _WEIGHTS if (folder / one).is_file()), None)
            if weights is None:
                raise FileNotFoundError(f"{folder} has no {' or '.join(_WEIGHTS)}")
            return Model(weights, folder / "tokenizer.json")
        return Model(_fetched(name, _WEIGHTS), _fetched(name, ["tokenizer.json"]))
    except ImportError as error:
        message = f"{error.name} is not installed; it comes with graph-workbench[semantic]."
        raise ModelUnavailable(message) from None
    except Exception as error:  # these libraries share no base class
        cause = " ".join(str(error).split())[:200].rstrip(".")
        raise ModelUnavailable(f"the model {name} cannot be loaded ({cause}).") from None


def _fetched(name: str, files: Sequence[str]) -> Path:
    """The network is used only when the hub's cache lacks the file."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_ETAG_TIMEOUT", "3")  # seconds for the hub to answer
    import huggingface_hub as hub
    from huggingface_hub.errors import EntryNotFoundError

    for file in files:
        if isinstance(path := hub.try_to_load_from_cache(name, file), str):
            return Path(path)
    try:
        # A download retries for a long time when the hub cannot be reached. This asks only once.
        url = hub.hf_hub_url(name, files[0])
        hub.get_hf_file_metadata(url, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)
    except EntryNotFoundError:
        if len(files) == 1:
            raise
        return _fetched(name, files[1:])
    return Path(hub.hf_hub_download(name, files[0]))
