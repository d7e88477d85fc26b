"""Phi-3 and Phi-4: projections that are stored fused, partial rotary, LongRoPE and a window."""

from infiniops.decoder.config import Config
from infiniops.decoder.layers import Layer
from infiniops.decoder.models import common, llama
from infiniops.decoder.models.family import Family
from infiniops.decoder.options import Options
from infiniops.decoder.rope import LongRope, Rope
from infiniops.decoder.rope_options import RopeOptions

_LONGROPE = ("longrope", "su", "yarn")  # The first releases gave it the other two names.


def _read_rope(options: Options, context: int, head_size: int) -> Rope:
    given = RopeOptions(options.with_defaults(original_max_position_embeddings=4096), context)
    rotary_size = given.rotary_size(head_size)
    if given.kind("default", *_LONGROPE) in _LONGROPE:
        return LongRope.read(given, rotary_size)
    return Rope(given.theta, rotary_size=rotary_size)


def _read(options: Options) -> Config:
    config = common.read(options, context=4096, norm_eps=1e-5, read_rope=_read_rope)
    return common.with_window_throughout(config, options)


def _layer(config: Config, index: int) -> Layer:
    return llama.layer(config, index, qkv=("self_attn.qkv_proj",), gate_up=("mlp.gate_up_proj",))


_DEFAULTS = llama.DEFAULTS | dict(
    vocab_size=32064, hidden_size=3072, intermediate_size=8192, eos_token_id=32000
)
PHI3 = Family(_read, _layer, _DEFAULTS, lambda _: "TokenizersBackend")
