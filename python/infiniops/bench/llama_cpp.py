"""llama.cpp as a peer, through `llama-cpp-python`, on a model with random weights."""

import ctypes
import functools
import itertools
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import torch

from infiniops.bench.case import Contenders, installed, random
from infiniops.decoder import Config


def is_available() -> bool:
    return installed("llama_cpp")


@functools.cache
def _library() -> tuple[Any, object]:
    """The binding, and the silent logger, which must outlive every call."""
    library = __import__("llama_cpp")
    silent = library.llama_log_callback(lambda *_: None)
    library.llama_log_set(silent, None)
    library.llama_backend_init()
    return library, silent


def _shapes(config: Config) -> Iterator[tuple[str, list[int]]]:
    hidden, mlp = config.hidden_size, config.mlp_size
    q, kv = config.heads * config.head_size, config.kv_heads * config.head_size
    yield "token_embd", [config.vocabulary, hidden]
    yield "output_norm", [hidden]
    layer = {
        "attn_norm": [hidden],
        "attn_q": [q, hidden],
        "attn_k": [kv, hidden],
        "attn_v": [kv, hidden],
        "attn_q_norm": [config.head_size],
        "attn_k_norm": [config.head_size],
        "attn_output": [hidden, q],
        "ffn_norm": [hidden],
        "ffn_gate": [mlp, hidden],
        "ffn_up": [mlp, hidden],
        "ffn_down": [hidden, mlp],
    }
    for index, (name, shape) in itertools.product(range(config.layers), layer.items()):
        yield f"blk.{index}.{name}", shape


def _write_qwen3(path: Path, config: Config, dtype: torch.dtype) -> None:
    writer = gguf.GGUFWriter(path, "qwen3")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config.vocabulary)
    writer.add_context_length(config.context)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.mlp_size)
    writer.add_block_count(config.layers)
    writer.add_head_count(config.heads)
    writer.add_head_count_kv(config.kv_heads)
    writer.add_key_length(config.head_size)
    writer.add_value_length(config.head_size)
    writer.add_layer_norm_rms_eps(config.norm_eps)
    kind = gguf.GGMLQuantizationType["BF16" if dtype == torch.bfloat16 else "F16"]
    for name, shape in _shapes(config):
        values = random(*shape) * 0.02
        if len(shape) == 1:
            writer.add_tensor(f"{name}.weight", values.float().numpy())
        else:
            as_bytes = values.to(dtype).view(torch.uint8).numpy()
            writer.add_tensor(f"{name}.weight", as_bytes, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@functools.cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


@functools.cache
def quantized_file(config: Config, scheme: str) -> Path:
    """By llama.cpp itself, which picks each tensor's type. It lasts as long as the process."""
    library, _ = _library()
    path = Path(_folder().name) / f"{hash(config)}-{scheme}.gguf"
    options = library.llama_model_quantize_default_params()
    options.ftype = getattr(library, f"LLAMA_FTYPE_MOSTLY_{scheme}")
    with tempfile.NamedTemporaryFile() as plain:
        _write_qwen3(Path(plain.name), config, torch.bfloat16)
        if library.llama_model_quantize(plain.name.encode(), bytes(path), ctypes.byref(options)):
            raise RuntimeError(f"llama.cpp could not quantize the model to {scheme}")
    return path


class _Model:
    def __init__(self, path: Path, vocabulary: int) -> None:
        library, _ = _library()
        self.vocabulary = vocabulary
        options = library.llama_model_default_params()
        options.use_mmap = False
        self.handle = library.llama_model_load_from_file(bytes(path), options)
        if not self.handle:
            raise RuntimeError("llama.cpp could not load the model")
        weakref.finalize(self, library.llama_model_free, self.handle)

    def steps(self, prompt: Sequence[int], steps: int, *, flash: bool) -> Iterator[int]:
        """Greedy tokens. After `steps` of them, the prompt starts again."""
        library, _ = _library()
        options = library.llama_context_default_params()
        options.n_ctx = len(prompt) + steps
        options.n_threads = options.n_threads_batch = torch.get_num_threads()
        options.flash_attn_type = int(flash)
        context = library.llama_init_from_model(self.handle, options)
        try:
            for step in itertools.cycle(range(steps)):
                if step == 0:
                    library.llama_memory_clear(library.llama_get_memory(context), False)
                    tokens = list(prompt)
                array = (ctypes.c_int32 * len(tokens))(*tokens)
                if library.llama_decode(context, library.llama_batch_get_one(array, len(array))):
                    raise RuntimeError("llama_decode failed")
                logits = library.llama_get_logits_ith(context, -1)
                tokens = [int(np.ctypeslib.as_array(logits, [self.vocabulary]).argmax())]
                yield tokens[0]
        finally:
            library.llama_free(context)


def contenders_on(
    path: Path, name: str, vocabulary: int, prompt: Sequence[int], steps: int
) -> Contenders:
    """Which settings are best depends on the CPU, so each takes part."""
    model = _Model(path, vocabulary)
    return {
        f"llama.cpp {name}": model.steps(prompt, steps, flash=False).__next__,
        f"llama.cpp {name} flash": model.steps(prompt, steps, flash=True).__next__,
    }


def contenders(config: Config, prompt: Sequence[int], steps: int) -> Contenders:
    """With 16-bit weights."""
    calls: Contenders = {}
    for name, dtype in (("bf16", torch.bfloat16), ("f16", torch.float16)):
        with tempfile.NamedTemporaryFile() as file:
            _write_qwen3(Path(file.name), config, dtype)
            calls |= contenders_on(Path(file.name), name, config.vocabulary, prompt, steps)
    return calls
