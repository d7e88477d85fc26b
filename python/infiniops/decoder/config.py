"""A model's architecture, from its `config.json`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from infiniops.decoder.options import Options
from infiniops.decoder.quantization import Quantization
from infiniops.decoder.rope import Rope


@dataclass(frozen=True)
class Mixture:
    """A layer's experts, of which a softmax chooses some for each token."""

    experts: int
    chosen: int
    size: int
    renormalizes: bool = True
    # Of an MLP that every token goes through as well.
    shared_size: int = 0
    # The last of every so many layers has experts, unless it is among the dense ones.
    layer_step: int = 1
    dense_layers: Collection[int] = ()


@dataclass(frozen=True)
class Config:
    vocabulary: int
    hidden_size: int
    mlp_size: int
    layers: int
    heads: int
    kv_heads: int
    head_size: int
    context: int
    norm_eps: float = 1e-6
    rope: Rope = field(default_factory=Rope)
    tied_embedding: bool = False
    qk_norm: bool = False
    qkv_bias: bool = False
    output_bias: bool = False
    mlp_bias: bool = False
    dtype: str = "float32"
    # The name in `models` of the family that makes layers of these numbers.
    family: str = field(default="llama", compare=False)
    # The keys that a query sees in the layers with a sliding window, its own among them.
    window: int | None = None
    windowed_layers: Collection[int] = ()
    quantization: Quantization | None = None
    mixture: Mixture | None = None
    softmax_scale: float | None = None
    embedding_scale: float = 1.0
    logit_scale: float = 1.0

    @staticmethod
    def from_json(values: Mapping[str, object]) -> "Config":
        """Refuses, by name, whatever the decoder would not honour."""
        from infiniops.decoder.models import read_config  # The families import this module.

        return read_config(Options(values, "config.json"))
