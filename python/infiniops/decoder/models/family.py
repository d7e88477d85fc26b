"""What a family of models must say of itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from infiniops.decoder.config import Config
from infiniops.decoder.layers import Layer
from infiniops.decoder.options import Options


@dataclass(frozen=True)
class Family:
    read: Callable[[Options], Config]
    layer: Callable[[Config, int], Layer]
    # What transformers gives the keys that `config.json` lacks.
    defaults: Mapping[str, object]
    # From the tokenizer class that a checkpoint names, or "", to the one that transformers uses.
    tokenizer_class: Callable[[str], str] = lambda named: named
