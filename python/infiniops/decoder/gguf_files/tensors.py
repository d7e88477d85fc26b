"""A GGUF file's tensors, with the names and the order of rows that transformers has."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from gguf import GGML_QUANT_SIZES, ReaderTensor
from numpy.typing import NDArray

from infiniops.decoder.config import Config
from infiniops.decoder.gguf_files.config import ROPE_FACTORS
from infiniops.decoder.tensor_files import GGUF_BLOCKS, Weights
from infiniops.errors import UsageError

_TYPES = "F32", "F16", "BF16", *GGUF_BLOCKS
_MODULES = {
    "token_embd": "model.embed_tokens",
    "output_norm": "model.norm",
    "output": "lm_head",
    "attn_norm": "input_layernorm",
    "attn_q": "self_attn.q_proj",
    "attn_k": "self_attn.k_proj",
    "attn_v": "self_attn.v_proj",
    "attn_output": "self_attn.o_proj",
    "attn_q_norm": "self_attn.q_norm",
    "attn_k_norm": "self_attn.k_norm",
    "ffn_norm": "post_attention_layernorm",
    "ffn_gate": "mlp.gate_proj",
    "ffn_up": "mlp.up_proj",
    "ffn_down": "mlp.down_proj",
}


@dataclass(frozen=True)
class _Tensor:
    stored: ReaderTensor
    file: str
    # The size of the heads, if their rows pair neighbours for RoPE rather than halves.
    interleaved_head: int | None

    def __str__(self) -> str:
        return f"{self.stored.name} in {self.file}"

    @property
    def shape(self) -> list[int]:
        return list(reversed(self.stored.shape.tolist()))

    @property
    def dtype(self) -> str:
        return self.stored.tensor_type.name

    def read(self, part: tuple[slice, ...]) -> NDArray[Any]:
        """A quantized tensor's rows are bytes, and `part` must cut them between blocks."""
        array = self.stored.data
        if self.dtype == "BF16":
            array = array.view(ml_dtypes.bfloat16)
        if size := self.interleaved_head:
            array = array[np.arange(len(array)).reshape(-1, size // 2, 2).swapaxes(1, 2).ravel()]
        if part and self.dtype in GGUF_BLOCKS:
            weights, size = GGML_QUANT_SIZES[self.stored.tensor_type]
            rows, columns = part
            part = rows, slice(columns.start // weights * size, columns.stop // weights * size)
        return array[part]


def open_weights(tensors: Iterable[ReaderTensor], file: str, config: Config, dtype: str) -> Weights:
    named = {}
    for stored in tensors:
        found = re.fullmatch(r"(?:blk\.(\d+)\.)?(\w+)\.(\w+)", stored.name)
        layer, module, kind = found.groups() if found else (None, "", "")
        is_interleaved = config.family == "llama" and module in ("attn_q", "attn_k")
        tensor = _Tensor(stored, file, config.head_size if is_interleaved else None)
        if tensor.dtype not in _TYPES:
            raise UsageError(
                f"{tensor} has the unsupported type {tensor.dtype}; these are: {', '.join(_TYPES)}"
            )
        if module in _MODULES:
            prefix = f"model.layers.{layer}." if layer else ""
            named[f"{prefix}{_MODULES[module]}.{kind}"] = tensor
        elif stored.name != ROPE_FACTORS:
            raise UsageError(f"a dense {config.family} has no use for the tensor {tensor}")
    return Weights(named, file, dtype, described_by="the metadata")
