"""A model's architecture, from its `config.json`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from infiniops.decoder.options import Options
from infiniops.decoder.quantization import Quantization
from infiniops.decoder.rope import Rope


@dataclass(frozen=True)
class Groups:
    """Experts are scored by a sigmoid, and chosen within the best of their equal groups."""

    count: int
    chosen: int
    factor: float  # Of the experts' weights.


@dataclass(frozen=True)
class ClampedGate:
    """`fused_moe`'s swigluoai, with gates in the even rows."""

    alpha: float
    limit: float


@dataclass(frozen=True)
class Mixture:
    """A layer's experts, of which some are chosen for each token. By default, a softmax chooses."""

    experts: int
    chosen: int
    size: int
    renormalizes: bool = True
    # Of an MLP that every token goes through as well.
    shared_size: int = 0
    # The last of every so many layers has experts, unless it is among the dense ones.
    layer_step: int = 1
    dense_layers: Collection[int] = ()
    groups: Groups | None = None
    # On the router, and on both of an expert's products.
    has_biases: bool = False
    clamped_gate: ClampedGate | None = None


@dataclass(frozen=True)
class Latent:
    """The sizes of latent attention. A query or key has plain channels, and then rotary ones."""

    rank: int
    query_rank: int | None
    plain_size: int
    rotary_size: int
    value_size: int
    is_interleaved: bool  # Whether neighbouring channels turn together.

    @property
    def key_size(self) -> int:
        return self.plain_size + self.rotary_size

    @property
    def entry_size(self) -> int:
        """Of what the cache keeps for a token."""
        return self.rank + self.rotary_size


@dataclass(frozen=True)
class DeltaHeads:
    """The sizes of the gated delta rule. Its `heads` have values, and share `kv_heads` of keys."""

    heads: int
    kv_heads: int
    key_size: int
    value_size: int
    taps: int  # Of the convolution before it.
    layers: Collection[int]  # That have it in place of attention.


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
    latent: Latent | None = None
    delta: DeltaHeads | None = None
    norm_offset: float = 0.0  # Added to the norms' weights.
    window_rope: Rope | None = None  # Of the windowed layers, if they have their own.
    # The soft caps of attention's scores and of the logits, or 0.
    score_cap: float = 0.0
    logit_cap: float = 0.0

    @staticmethod
    def from_json(values: Mapping[str, object]) -> "Config":
        """Refuses, by name, whatever the decoder would not honour."""
        from infiniops.decoder.models import read_config  # The families import this module.

        return read_config(Options(values, "config.json"))
