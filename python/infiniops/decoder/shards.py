"""Tensor parallelism: which part of each weight a rank holds, and how the ranks add their results.

Ranks divide the heads, the MLP's channels, the experts and the embedding's columns, not always
evenly.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from infiniops.decoder.memory import Tensor
from infiniops.errors import UsageError


class Heads(Protocol):
    @property
    def heads(self) -> int: ...

    @property
    def kv_heads(self) -> int: ...


@dataclass(frozen=True)
class Shard:
    rank: int = 0
    count: int = 1
    # Replaces a contiguous tensor, on every rank, with its sum over the ranks.
    add_up: Callable[[Tensor], object] = lambda _: None

    def part_of(self, size: int) -> range:
        return range(size * self.rank // self.count, size * (self.rank + 1) // self.count)

    def heads_of(self, config: Heads) -> tuple[range, range]:
        """Its query heads, and its KV heads. Ranks share a KV head if they are more than those."""
        group = config.heads // config.kv_heads
        if self.count <= config.kv_heads:
            kv = self.part_of(config.kv_heads)
            return range(kv.start * group, kv.stop * group), kv
        if self.count % config.kv_heads or self.count > config.heads:
            raise UsageError(
                f"{self.count} ranks cannot share {config.heads} heads with {config.kv_heads} KV "
                "heads: they must be at most the KV heads, or a multiple of them up to the heads"
            )
        sharing = self.count // config.kv_heads
        kv_head, place = divmod(self.rank, sharing)
        own = Shard(place, sharing).part_of(group)
        first = kv_head * group
        return range(first + own.start, first + own.stop), range(kv_head, kv_head + 1)


WHOLE = Shard()


def is_under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


@contextlib.contextmanager
def joined(device: str) -> Iterator[Shard]:
    """This process's shard, in a group of the ranks that torchrun has started."""
    import torch
    from torch import distributed

    if device != "cpu":
        torch.cuda.set_device(device)
    distributed.init_process_group("gloo" if device == "cpu" else "nccl")
    yield Shard(distributed.get_rank(), distributed.get_world_size(), distributed.all_reduce)
    # Not after a failure, when it could wait for ranks that never come.
    distributed.destroy_process_group()
