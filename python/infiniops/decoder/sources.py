"""Where a model comes from: safetensors with their JSON files, or one GGUF file."""

from pathlib import Path
from typing import Protocol

from infiniops.decoder.checkpoint import Checkpoint
from infiniops.decoder.config import Config
from infiniops.decoder.tensor_files import Weights
from infiniops.decoder.tokenizer import TextCodec


class AnyCheckpoint(Protocol):
    config: Config

    def stop_tokens(self) -> set[int]: ...

    def open_tokenizer(self) -> TextCodec: ...

    def open_weights(self, dtype: str = "float32") -> Weights: ...


def open_checkpoint(model: str) -> AnyCheckpoint:
    """`model` is a hub name, a folder or a GGUF file."""
    path = Path(model).expanduser()
    if path.is_file() or (path.suffix == ".gguf" and not path.is_dir()):
        from infiniops.decoder.gguf_files import GgufCheckpoint  # `gguf` is slow to import.

        return GgufCheckpoint(path)
    return Checkpoint(model)
