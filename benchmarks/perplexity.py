"""What quantizing costs a model in perplexity. Run it after installing.

The text is the language reference that comes with Python, since that needs no download.
"""

import argparse
import math
from pydoc_data.topics import topics

import numpy as np

from infini import ops
from infiniops.cli import DEFAULT_MODEL
from infiniops.decoder import Checkpoint, Model, PagedCache, Tokenizer, memory_on
from infiniops.decoder.quantization import TARGETS
from infiniops.tables import format_table

_SEQUENCES, _LENGTH, _PAGE = 32, 256, 16


def _perplexity(model: Model, sequences: list[list[int]]) -> float:
    cache = PagedCache(
        model.config, model.memory, model.dtype, _SEQUENCES * _LENGTH // _PAGE, _PAGE
    )
    loss = 0.0
    for step in range(_LENGTH - 1):
        batch = cache.extend({row: [tokens[step]] for row, tokens in enumerate(sequences)})
        chances = ops.softmax(model.forward(batch, cache), -1)
        following = [tokens[step + 1] for tokens in sequences]
        loss -= np.log(chances[range(_SEQUENCES), following]).mean()
    return math.exp(loss / (_LENGTH - 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=DEFAULT_MODEL)
    checkpoint = Checkpoint(parser.parse_args().model)
    text = " ".join(" ".join(topics.values()).split())
    tokens = Tokenizer(checkpoint.folder).encode(text, as_chat=False)
    stride = len(tokens) // _SEQUENCES
    sequences = [tokens[row * stride :][:_LENGTH] for row in range(_SEQUENCES)]
    rows = []
    for target in (None, *TARGETS):
        model = Model.load(checkpoint, memory_on("cpu"), "float32", quantize=target)
        rows.append([target or "as stored", f"{_perplexity(model, sequences):.2f}"])
    print(format_table(["weights", "perplexity"], rows))


if __name__ == "__main__":
    main()
