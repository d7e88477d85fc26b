"""A checkpoint's files, in a folder or on the Hugging Face hub."""

import glob
from pathlib import Path, PurePath

from infiniops.decoder.config import Config
from infiniops.decoder.models import FAMILIES
from infiniops.decoder.models.multimodal import text_options
from infiniops.decoder.options import Options, read_json
from infiniops.decoder.safetensors_files import open_safetensors
from infiniops.decoder.tensor_files import Weights
from infiniops.decoder.tokenizer import Tokenizer
from infiniops.errors import UsageError

_SMALL_FILES = [
    "config.json",
    "generation_config.json",
    "tokenizer*.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "merges.txt",
    "chat_template.j*",
    "additional_chat_templates/default.jinja",
]
_WHOLE, _INDEX = "model.safetensors", "model.safetensors.index.json"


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


def _file_name(options: Options, key: str) -> str:
    name = options.take(key, str)
    path = PurePath(name)
    if path.is_absolute() or ".." in path.parts or not name.isprintable() or not path.name:
        raise options.error(key, "a file in the checkpoint's folder")
    return name


class Checkpoint:
    """The config is checked before any weight is downloaded."""

    def __init__(self, model: str) -> None:
        self._model = model
        self.folder = _fetch(model, _SMALL_FILES)
        if not (self.folder / "config.json").exists():
            for file in self.folder.glob("*.gguf"):
                raise UsageError(f"{model} has no config.json; name a GGUF file itself, as {file}")
        values = read_json(self.folder / "config.json")
        self.config = Config.from_json(values)
        self._options = Options(values, "config.json")

    def stop_tokens(self) -> set[int]:
        generation = Options.of_file(self.folder / "generation_config.json")
        options = (
            generation if "eos_token_id" in generation.names() else text_options(self._options)
        )
        if not generation.names():
            options = options.with_defaults(**FAMILIES[self.config.family].defaults)
        value = options.take_any("eos_token_id", [])
        tokens = value if isinstance(value, list) else [value]
        if any(type(token) is not int for token in tokens):
            raise options.error("eos_token_id", "a whole number or a list of them")
        return set(tokens)

    def open_tokenizer(self) -> Tokenizer:
        return Tokenizer(self.folder)

    def open_weights(self, dtype: str = "float32") -> Weights:
        """`dtype` is the one that the weights must fit in."""
        path = self._first_weight_file()
        if not path.name.endswith(".json"):
            return open_safetensors([path], {}, dtype)
        index = Options(read_json(path), path.name)
        weight_map = index.take_object("weight_map")
        files = {tensor: _file_name(weight_map, tensor) for tensor in weight_map.names()}
        if not files:
            raise index.error("weight_map", "an object that gives each tensor's file")
        names = sorted(set(files.values()))
        folder = _fetch(self._model, list(map(glob.escape, names)))
        places = {tensor: folder / name for tensor, name in files.items()}
        return open_safetensors([folder / name for name in names], places, dtype)

    def _first_weight_file(self) -> Path:
        """Saving a model whole over its shards can leave their index behind, so that comes last."""
        names = [_WHOLE, _INDEX]
        if self._options.take_any("transformers_weights"):
            names = [_file_name(self._options, "transformers_weights")]
        folder = _fetch(self._model, list(map(glob.escape, names)))
        for name in names:
            if (folder / name).exists():
                return folder / name
        raise UsageError(f"{self._model} has no {' or '.join(names)}; only safetensors are read")
