"""What quantizing costs a model in perplexity. Run it after installing.

The text is the language reference that comes with Python, since that needs no download. Given
a GGUF file, it compares our products, and llama.cpp's if `llama-cpp-python` is installed.
"""

import argparse
import importlib.util
import math
from collections.abc import Iterator
from pydoc_data.topics import topics

import numpy as np

from infini import ops
from infiniops.cli import DEFAULT_MODEL
from infiniops.decoder import Model, PagedCache, memory_on, open_checkpoint
from infiniops.decoder.quantization import TARGETS
from infiniops.decoder.sources import AnyCheckpoint
from infiniops.tables import format_table

_SEQUENCES, _LENGTH, _PAGE = 32, 256, 16


def _perplexity(model: Model, sequences: list[list[int]]) -> float:
    cache = PagedCache(
        model.config,
        model.memory,
        model.dtype,
        _SEQUENCES * _LENGTH // _PAGE,
        _PAGE,
        sequences=_SEQUENCES,
    )
    loss = 0.0
    for step in range(_LENGTH - 1):
        batch = cache.extend({row: [tokens[step]] for row, tokens in enumerate(sequences)})
        chances = ops.softmax(model.forward(batch, cache).astype(np.float32), -1)
        following = [tokens[step + 1] for tokens in sequences]
        loss -= np.log(chances[range(_SEQUENCES), following]).mean()
    return math.exp(loss / (_LENGTH - 1))


def _in_llama_cpp(path: str, sequences: list[list[int]]) -> float:
    model = __import__("llama_cpp").Llama(path, n_ctx=_LENGTH, logits_all=True, verbose=False)
    loss = 0.0
    for tokens in sequences:
        model.reset()
        model.eval(tokens)
        chances = ops.softmax(model.scores[: _LENGTH - 1], -1)
        loss -= np.log(chances[range(_LENGTH - 1), tokens[1:]]).mean()
    return math.exp(loss / _SEQUENCES)


def _models(checkpoint: AnyCheckpoint) -> Iterator[tuple[str, Model]]:
    yield "as stored", Model.load(checkpoint, memory_on("cpu"), "float32")
    if checkpoint.config.quantization:
        for dtype in ("float32", "bfloat16"):
            model = Model.load(checkpoint, memory_on("cpu"), dtype, int8_input=True)
            yield f"int8 inputs, {dtype}", model
    else:
        for target in TARGETS:
            yield target, Model.load(checkpoint, memory_on("cpu"), "float32", quantize=target)
        model = Model.load(
            checkpoint, memory_on("cpu"), "float32", quantize="fp8", weight_only=True
        )
        yield "fp8, weights only", model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=DEFAULT_MODEL)
    name = parser.parse_args().model
    checkpoint = open_checkpoint(name)
    text = " ".join(" ".join(topics.values()).split())
    tokens = checkpoint.open_tokenizer().encode(text, as_chat=False)
    stride = len(tokens) // _SEQUENCES
    sequences = [tokens[row * stride :][:_LENGTH] for row in range(_SEQUENCES)]
    results = {label: _perplexity(model, sequences) for label, model in _models(checkpoint)}
    if name.endswith(".gguf") and importlib.util.find_spec("llama_cpp"):
        results["llama.cpp"] = _in_llama_cpp(name, sequences)
    rows = [[label, f"{value:.2f}"] for label, value in results.items()]
    print(format_table(["model", "perplexity"], rows))


if __name__ == "__main__":
    main()
