"""Steps of one batch. On a GPU, decode is one CUDA graph, and the host only watches its tokens."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from infini import ops
from infiniops.decoder.cache import PagedCache
from infiniops.decoder.model import Model
from infiniops.decoder.sampler import Draw


def prefill(
    model: Model,
    cache: PagedCache,
    sampler: Draw,
    prompts: Mapping[int, Sequence[int]],
    draws: int = 0,
) -> Iterator[list[int]]:
    """Yields once: each prompt's next token."""
    memory = model.memory
    tokens = memory.empty([len(prompts)], "int64")
    logits = model.forward(cache.extend(prompts), cache)
    sampler(logits, memory.upload(np.array([draws], np.int64)), tokens)
    yield tokens.tolist()


def decode(
    model: Model,
    cache: PagedCache,
    sampler: Draw,
    last: Mapping[int, Sequence[int]],
    steps: int,
    draws: int,
) -> Iterator[list[int]]:
    """Yields each step's tokens, given each sequence's last one and the draws made so far.

    No sequence may outgrow its rope's `switch_length` on the way.
    """
    memory, count = model.memory, len(last)
    batch = cache.extend(last, ahead=steps - 1)
    model.prepare_for(batch.most_keys)
    # Each step reads its own row of a schedule, and leaves its tokens for the next.
    positions, slots = cache.places_ahead(last, steps)
    first_draws = draws + count * np.arange(steps)[:, None]
    rope_rows = positions + [model.config.rope.first_row(first + 1) for first in positions[0]]
    schedule = memory.upload(np.hstack([rope_rows, slots, positions + 1, first_draws]))
    row = memory.empty([1, 3 * count + 1], "int64")
    number, one = (memory.upload(np.array([value], np.int64)) for value in (0, 1))
    batch = replace(batch, positions=row[0, :count], slots=row[0, count : 2 * count])

    def step() -> None:
        ops.index_select(schedule, number, 0, row)
        ops.cast(row[0, 2 * count : -1], batch.key_counts)
        ops.add(number, one, number)
        sampler(model.forward(batch, cache), row[0, -1:], batch.tokens)
        if batch.has_state is not None:  # A sequence may have begun with the first step.
            ops.fill(batch.has_state, 1, batch.has_state)

    for index, tokens in enumerate(memory.repeat(step, steps, batch.tokens)):
        if index > 0:
            cache.count_step(last)
        yield tokens
