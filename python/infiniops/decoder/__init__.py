"""A reference decoder for the families in `models`, with all its arithmetic in `infini.ops`."""

from infiniops.decoder.batch import Batch
from infiniops.decoder.cache import PagedCache
from infiniops.decoder.checkpoint import Checkpoint
from infiniops.decoder.config import Config
from infiniops.decoder.generation import generate
from infiniops.decoder.memory import memory_on
from infiniops.decoder.model import Model
from infiniops.decoder.sampler import Sampler
from infiniops.decoder.shards import Shard
from infiniops.decoder.sources import open_checkpoint
from infiniops.decoder.tokenizer import Tokenizer

__all__ = [
    "Batch",
    "Checkpoint",
    "Config",
    "Model",
    "PagedCache",
    "Sampler",
    "Shard",
    "Tokenizer",
    "generate",
    "memory_on",
    "open_checkpoint",
]
