"""A checkpoint's files, in a folder or on the Hugging Face hub."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from infiniops.decoder.config import Config
from infiniops.decoder.options import read_json
from infiniops.errors import UsageError

_SMALL_FILES = ["config.json", "generation_config.json", "tokenizer*.json", "chat_template.jinja"]
_WEIGHT_FILES = ["model*.safetensors", "model.safetensors.index.json"]


def _fetch(model: str, patterns: list[str]) -> Path:
    folder = Path(model).expanduser()
    if folder.is_dir():
        return folder
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(model, allow_patterns=patterns))
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise UsageError(
            f"{model!r} is not a folder, and the hub did not give it: {cause}"
        ) from None


class Checkpoint:
    """The config is checked before any weight is downloaded."""

    def __init__(self, model: str) -> None:
        self._model = model
        self.folder = _fetch(model, _SMALL_FILES)
        self._config_json = read_json(self.folder / "config.json")
        self.config = Config.from_json(self._config_json)

    def stop_tokens(self) -> set[int]:
        generation = read_json(self.folder / "generation_config.json", required=False)
        tokens = generation.get("eos_token_id", self._config_json.get("eos_token_id"))
        return {tokens} if isinstance(tokens, int) else set(tokens or ())

    def open_weights(self) -> "Weights":
        folder = _fetch(self._model, _WEIGHT_FILES)
        index = read_json(folder / "model.safetensors.index.json", required=False)
        names = sorted(set(index.get("weight_map", {}).values())) or ["model.safetensors"]
        return Weights([folder / name for name in names])


class Weights:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._unread: dict[str, Any] = {}
        for path in paths:
            try:
                file = safe_open(path, "numpy")
            except (OSError, SafetensorError) as error:
                raise UsageError(f"cannot read the safetensors file {path}: {error}") from None
            self._unread |= dict.fromkeys(file.keys(), file)

    def read(self, name: str, shape: Sequence[int], part: tuple[slice, ...] = ()) -> NDArray[Any]:
        if name not in self._unread:
            raise UsageError(f"the checkpoint has no tensor {name}")
        file = self._unread.pop(name)
        stored = file.get_slice(name)
        if stored.get_dtype() not in ("F16", "BF16", "F32", "F64"):
            raise UsageError(f"{name} has the unsupported dtype {stored.get_dtype()}")
        if stored.get_shape() != list(shape):
            raise UsageError(
                f"{name} has shape {stored.get_shape()}, but config.json implies {list(shape)}"
            )
        array: NDArray[Any] = stored[part] if part else file.get_tensor(name)
        return array

    def require_all_read(self, spare_suffixes: Collection[str]) -> None:
        if unused := [name for name in self._unread if not name.endswith(tuple(spare_suffixes))]:
            raise UsageError(f"config.json gives no use to the checkpoint's tensor {unused[0]}")
