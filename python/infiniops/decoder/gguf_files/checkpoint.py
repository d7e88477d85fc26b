"""What the decoder asks of a checkpoint, from a GGUF file."""

from pathlib import Path

from infiniops.decoder.gguf_files.config import read_config
from infiniops.decoder.gguf_files.reading import read_file
from infiniops.decoder.gguf_files.tensors import open_weights
from infiniops.decoder.gguf_files.tokenizer import GgufTokenizer
from infiniops.decoder.tensor_files import Weights


class GgufCheckpoint:
    def __init__(self, path: Path) -> None:
        self._metadata, self._tensors = read_file(path)
        self.config = read_config(self._metadata, self._tensors)

    def stop_tokens(self) -> set[int]:
        """Only its tokenizer has any."""
        return set()

    def open_tokenizer(self) -> GgufTokenizer:
        return GgufTokenizer(self._metadata)

    def open_weights(self, dtype: str = "float32") -> Weights:
        """`dtype` is the one that the weights must fit in."""
        return open_weights(self._tensors.values(), self._metadata.where, self.config, dtype)
