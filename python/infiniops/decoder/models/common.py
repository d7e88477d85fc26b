"""The keys of `config.json` that all families spell alike."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from infiniops.decoder.config import Config, Mixture
from infiniops.decoder.options import Options
from infiniops.decoder.quantization import read_quantization
from infiniops.decoder.rope import Rope

# Keys that change the maths, in transformers or in the engine that a checkpoint was made for, and
# the values at which they change nothing. Other keys are notes, which transformers ignores too.
_NEUTRAL: Mapping[str, tuple[object, ...]] = {
    "hidden_act": ("silu", "swish"),
    "is_causal": (True,),
    **dict.fromkeys(["compression_config", "quantization", "per_layer_config"], (None, {})),
    **dict.fromkeys(
        ["is_encoder_decoder", "alibi", "rope_interleaved", "rope_traditional", "use_mrope"],
        (False,),
    ),
    **dict.fromkeys(["rotary_pct", "rope_ratio"], (1,)),
    **dict.fromkeys(["embedding_multiplier", "scale_emb", "residual_multiplier"], (1,)),
    **dict.fromkeys(["logit_scale", "logits_scaling"], (1,)),
    **dict.fromkeys(["attn_logit_softcapping", "final_logit_softcapping", "clip_qkv"], (None, 0)),
    **dict.fromkeys(["attention_multiplier", "query_pre_attn_scalar", "scale_depth"], (None,)),
    **dict.fromkeys(["attention_chunk_size", "kv_sharing_modes", "no_rope_layers"], (None,)),
}

# By torch's names. There are no kernels for a model in float64.
_DTYPES = {
    **dict.fromkeys(["float32", "float", "float64", "double", "auto"], "float32"),
    **dict.fromkeys(["float16", "half"], "float16"),
    "bfloat16": "bfloat16",
}
HEAD_SIZES = range(2, 257, 2)  # What rotary embedding and flash attention take.
_MOST_EXPERTS = 4096  # That the routers take.
FULL_ATTENTION = ("full_attention", "attention")  # The second is its older name.


def _heads(options: Options, default_size: int | None) -> tuple[int, int, int]:
    """Query heads, KV heads and their size."""
    heads = options.take("num_attention_heads", int)
    kv_heads = options.take("num_key_value_heads", int, heads)
    if heads % kv_heads:
        raise options.error("num_key_value_heads", f"a divisor of num_attention_heads ({heads})")
    if options.take_any("head_dim", default_size) is None:
        size = options.take("hidden_size", int) // heads
        if size not in HEAD_SIZES:
            wanted = f"an even number up to {HEAD_SIZES[-1]} for each of {heads} heads"
            raise options.error("hidden_size", wanted)
    elif (size := options.take("head_dim", int, default_size)) not in HEAD_SIZES:
        raise options.error("head_dim", f"even and at most {HEAD_SIZES[-1]}")
    return heads, kv_heads, size


def _norm_eps(options: Options, default: float) -> float:
    eps = options.take_any("rms_norm_eps", default)
    if type(eps) not in (int, float) or not 0 <= eps <= 3.4e38:
        raise options.error("rms_norm_eps", "0, or a positive number that float32 can hold")
    return float(eps)


def whole_head_rope(options: Options, context: int, _head_size: int) -> Rope:
    return Rope.from_options(options, context)


def read(
    options: Options,
    context: int,
    norm_eps: float = Config.norm_eps,
    head_size: int | None = None,
    read_rope: Callable[[Options, int, int], Rope] = whole_head_rope,
    own_keys: Collection[str] = (),
    takes_mxfp4: bool = False,
) -> Config:
    """The numbers are the family's defaults. It reads `own_keys`, which others would refuse."""
    if any(re.search("For(?!CausalLM)[A-Z]", str(x)) for x in options.take_list("architectures")):
        raise options.unsupported("architectures", "the model must be a causal LM")
    for name, values_without_effect in _NEUTRAL.items():
        if name not in own_keys:
            options.take_choice(name, *values_without_effect)
    heads, kv_heads, head_size = _heads(options, head_size)
    context = options.take("max_position_embeddings", int, context)
    rope = read_rope(options, context, head_size)
    dtype_key = "torch_dtype" if options.take_any("dtype") is None else "dtype"
    return Config(
        vocabulary=options.take("vocab_size", int),
        hidden_size=options.take("hidden_size", int),
        mlp_size=options.take("intermediate_size", int),
        layers=options.take("num_hidden_layers", int),
        heads=heads,
        kv_heads=kv_heads,
        head_size=head_size,
        context=max(context, rope.extended_context),
        norm_eps=_norm_eps(options, norm_eps),
        rope=rope,
        tied_embedding=options.take("tie_word_embeddings", bool, False),
        dtype=_DTYPES[options.take_choice(dtype_key, *_DTYPES)],
        quantization=read_quantization(options, takes_mxfp4),
    )


def with_attention_bias(config: Config, options: Options) -> Config:
    has_bias = options.take("attention_bias", bool, False)
    return replace(config, qkv_bias=has_bias, output_bias=has_bias)


def read_mixture(
    options: Options, size: int, experts: int = 8, chosen: int = 2, own_key: str = "num_experts"
) -> Mixture:
    """`experts` and `chosen` are the family's defaults, and `own_key` its name for the first."""
    key = "num_local_experts" if options.take_any(own_key) is None else own_key
    experts = options.take_at_most(key, _MOST_EXPERTS, experts)
    if (chosen := options.take("num_experts_per_tok", int, chosen)) > experts:
        raise options.error("num_experts_per_tok", f"at most the {experts} experts")
    return Mixture(experts, chosen, size)


def with_window_throughout(config: Config, options: Options) -> Config:
    has_full_layers = any(x in FULL_ATTENTION for x in options.take_list("layer_types"))
    if window_of(config, options) and has_full_layers:
        raise options.unsupported(
            "layer_types", "in this family every layer has the sliding_window"
        )
    return with_window(config, options)


def without_window(config: Config, options: Options) -> Config:
    """transformers has no mask for one then, but its cache would drop the keys outside it."""
    has_window = options.take_any("sliding_window") or options.take_list("layer_types")
    if has_window and with_window(config, options).window:
        raise options.unsupported("sliding_window", "this family must attend to the whole context")
    return config


def window_of(config: Config, options: Options) -> int | None:
    """One that holds the whole context counts as none."""
    if options.take_any("sliding_window") is None:
        return None
    window = options.take("sliding_window", int)
    return window if window < config.context else None


def with_window(config: Config, options: Options, first_layer: int = 0) -> Config:
    """The layers that `layer_types` names have it, or else those from `first_layer` on."""
    layers: range | tuple[int, ...] = range(max(first_layer, 0), config.layers)
    if kinds := options.take_list("layer_types"):
        if others := [x for x in kinds if x not in (*FULL_ATTENTION, "sliding_attention")]:
            raise options.unsupported("layer_types", f"one is {others[0]!r}")
        layers = tuple(index for index, kind in enumerate(kinds) if kind == "sliding_attention")
        if layers and len(kinds) != config.layers:
            raise options.error("layer_types", f"a list of {config.layers}, one for each layer")
    if layers and (window := window_of(config, options)):
        return replace(config, window=window, windowed_layers=layers)
    return config
