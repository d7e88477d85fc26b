"""The paged cache: which sequence has which pages."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from infiniops.decoder.batch import Batch
from infiniops.decoder.config import Config
from infiniops.decoder.layers.state import FLOAT8_DTYPES, Paged, Pools
from infiniops.decoder.memory import Memory, Tensor
from infiniops.decoder.models import layer_of
from infiniops.errors import UsageError

PAGE_SIZE = 16


@dataclass
class _Sequence:
    length: int = 0
    pages: list[int] = field(default_factory=list)
    state_row: int | None = None


def pages_for(tokens: int, page_size: int = PAGE_SIZE) -> int:
    return -(-tokens // page_size)


class PagedCache(Pools):
    """`dtype` is that of the activations. A float8 `kv_cache_dtype` rounds them, with no scale.

    Recurrent layers keep a state for each of up to `sequences` at a time, and take no pages.
    """

    def __init__(
        self,
        config: Config,
        memory: Memory,
        dtype: str,
        pages: int,
        page_size: int = PAGE_SIZE,
        kv_cache_dtype: str = "auto",
        sequences: int = 8,
    ) -> None:
        dtypes = {"auto": dtype, **FLOAT8_DTYPES}
        if kv_cache_dtype not in dtypes:
            raise UsageError(
                f"`kv_cache_dtype` must be {' or '.join(dtypes)}, got {kv_cache_dtype!r}"
            )
        states = [layer_of(config, index).mixer.state for index in range(config.layers)]
        super().__init__(
            [
                state.allocate(memory, dtypes[kv_cache_dtype], pages, page_size)
                if isinstance(state, Paged)
                else state.allocate(memory, dtype, sequences)
                for state in states
            ],
            kv_cache_dtype,
        )
        self._rope = config.rope
        self._has_latents = config.latent is not None
        self._is_recurrent = not all(isinstance(state, Paged) for state in states)
        self._free_rows = list(range(sequences))
        self._memory = memory
        self._page_size = page_size
        self._free_pages = list(range(pages))
        self._sequences: dict[int, _Sequence] = {}

    def release(self, sequence: int) -> None:
        released = self._sequences.pop(sequence)
        self._free_pages += released.pages
        if released.state_row is not None:
            self._free_rows.append(released.state_row)

    def places_ahead(self, names: Iterable[int], steps: int) -> tuple[NDArray[np.int64], ...]:
        """The positions and slots, as [steps, sequences], of each one's last token and the next."""
        size, sequences = self._page_size, [self._sequences[name] for name in names]
        positions = [np.arange(steps) + each.length - 1 for each in sequences]
        slots = [
            np.array(each.pages)[at // size] * size + at % size
            for each, at in zip(sequences, positions, strict=True)
        ]
        return np.stack(positions, 1), np.stack(slots, 1)

    def count_step(self, names: Iterable[int]) -> None:
        """Notes that each sequence has grown by a token, into the room made ahead."""
        for name in names:
            self._sequences[name].length += 1

    def extend(self, new_tokens: Mapping[int, Sequence[int]], ahead: int = 0) -> Batch:
        """Makes room for each sequence's new tokens and `ahead` more. A new name starts one."""
        size = self._page_size
        sequences = [self._sequences.setdefault(name, _Sequence()) for name in new_tokens]
        counts = [len(tokens) for tokens in new_tokens.values()]
        lengths = [each.length + count for each, count in zip(sequences, counts, strict=True)]
        switch = self._rope.switch_length
        growths = zip(sequences, lengths, strict=True)
        if switch and any(0 < each.length <= switch < length for each, length in growths):
            raise UsageError(
                f"LongRoPE changes its factors after {switch} tokens, which makes a sequence's "
                "cached keys stale: release it, and extend it by all its tokens"
            )
        wanted = [pages_for(length + ahead, size) for length in lengths]
        needed = sum(max(n - len(each.pages), 0) for n, each in zip(wanted, sequences, strict=True))
        if needed > len(self._free_pages):
            raise UsageError(f"the cache has {len(self._free_pages)} free pages, not {needed}")
        rows = self._state_rows(sequences) if self._is_recurrent else None
        has_state = [each.length > 0 for each in sequences]

        positions: list[int] = []
        slots: list[int] = []
        table = np.zeros((len(sequences), max(wanted)), np.int32)
        for row, (sequence, length) in enumerate(zip(sequences, lengths, strict=True)):
            while len(sequence.pages) < wanted[row]:
                sequence.pages.append(self._free_pages.pop())
            new = range(sequence.length, length)
            first_row = self._rope.first_row(length)
            positions += range(first_row + new.start, first_row + new.stop)
            slots += [sequence.pages[i // size] * size + i % size for i in new]
            table[row, : wanted[row]] = sequence.pages[: wanted[row]]
            sequence.length = length

        def upload(values: object, dtype: str) -> Tensor:
            return self._memory.upload(np.asarray(values, dtype))

        expands_latents = self._has_latents and max(counts) > 1
        return Batch(
            tokens=upload([token for tokens in new_tokens.values() for token in tokens], "int64"),
            positions=upload(positions, "int64"),
            slots=upload(slots, "int64"),
            block_table=upload(table, "int32"),
            query_offsets=upload([0, *accumulate(counts)], "int32"),
            key_offsets=upload([0, *accumulate(lengths)], "int32"),
            key_counts=upload(lengths, "int32"),
            last_tokens=upload([end - 1 for end in accumulate(counts)], "int64"),
            most_queries=max(counts),
            most_keys=max(lengths) + ahead,
            key_slots=upload(self._all_slots(table, lengths), "int64") if expands_latents else None,
            state_rows=rows and upload(rows, "int32"),
            has_state=rows and upload(has_state, "uint8"),
        )

    def _state_rows(self, sequences: Sequence[_Sequence]) -> list[int | None]:
        new = [each for each in sequences if each.state_row is None]
        if len(new) > len(self._free_rows):
            raise UsageError(
                f"the cache has recurrent states for {len(self._free_rows)} more sequences, "
                f"not {len(new)}: give it more `sequences`"
            )
        for each in new:
            each.state_row = self._free_rows.pop()
        return [each.state_row for each in sequences]

    def _all_slots(self, table: NDArray[np.int32], lengths: Sequence[int]) -> NDArray[np.int64]:
        size = self._page_size
        slots = (table[..., None] * np.int64(size) + np.arange(size)).reshape(len(table), -1)
        return np.concatenate([row[:length] for row, length in zip(slots, lengths, strict=True)])
