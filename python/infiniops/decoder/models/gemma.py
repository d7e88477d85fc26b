"""Gemma 2 and 3: norms of 1 + w on both sides of each step, a GELU gate, and mostly windows."""

from collections.abc import Callable
from dataclasses import replace

from infiniops.decoder.config import Config
from infiniops.decoder.layers import GatedMlp, Layer, RmsNorm
from infiniops.decoder.models import common, llama
from infiniops.decoder.models.family import Family
from infiniops.decoder.options import Options
from infiniops.decoder.rope import Rope

_SCORE_CAP, _LOGIT_CAP = "attn_logit_softcapping", "final_logit_softcapping"


def _cap(options: Options, key: str) -> float:
    return options.take(key, float) if options.take_any(key) else 0.0


def _read(
    options: Options,
    context: int,
    full_step: int,
    *own_keys: str,
    read_rope: Callable[[Options, int, int], Rope] = common.whole_head_rope,
) -> Config:
    """The last of every `full_step` layers has no window, unless `layer_types` says otherwise."""
    options.take_choice("hidden_activation", "gelu_pytorch_tanh")
    for key in ("attention_bias", "use_bidirectional_attention"):
        options.take_choice(key, False)
    own_keys = ("hidden_act", "query_pre_attn_scalar", _LOGIT_CAP, *own_keys)
    config = common.read(options, context, head_size=256, read_rope=read_rope, own_keys=own_keys)
    config = common.with_window(config, options)
    windowed = tuple(x for x in range(config.layers) if (x + 1) % full_step)
    if kinds := options.take_list("layer_types"):
        windowed = tuple(x for x, kind in enumerate(kinds) if kind == "sliding_attention")
    return replace(
        config,
        windowed_layers=windowed,  # Even a window that holds the context has its own rope.
        norm_offset=1.0,
        embedding_scale=config.hidden_size**0.5,
        softmax_scale=options.take("query_pre_attn_scalar", float) ** -0.5,
        logit_cap=_cap(options, _LOGIT_CAP),
    )


def _read_gemma2(options: Options) -> Config:
    return replace(_read(options, 8192, 2, _SCORE_CAP), score_cap=_cap(options, _SCORE_CAP))


def _rope_of(options: Options, kind: str, context: int) -> Rope:
    """transformers 5 nests each kind's parameters. Earlier ones scale only full attention's."""
    own = options.take_object("rope_parameters").take_any(kind)
    if kind == "full_attention":
        theta = options.take("rope_theta", float, 1e6)
        options = options.with_values(rope_parameters=own, rope_theta=theta)
        theta = options.take_object("rope_parameters").take("rope_theta", float, theta)
        return Rope.from_options(options.with_values(rope_theta=theta), context)
    theta = options.take("rope_local_base_freq", float, 1e4)
    unscaled = options.with_values(rope_parameters=own, rope_theta=theta, rope_scaling=None)
    return Rope.from_options(unscaled, context)


def _read_gemma3(options: Options) -> Config:
    config = _read(
        options,
        131072,
        options.take("sliding_window_pattern", int, 6),
        read_rope=lambda given, context, _: _rope_of(given, "full_attention", context),
    )
    window_rope = _rope_of(options, "sliding_attention", config.context)
    return replace(config, qk_norm=True, window_rope=window_rope)


def _layer(config: Config, index: int) -> Layer:
    def norm(name: str) -> RmsNorm:
        return RmsNorm(f"{name}_layernorm", config.norm_eps, config.norm_offset)

    layer = llama.layer(config, index)
    assert isinstance(layer.feed_forward, GatedMlp)
    return replace(
        layer,
        feed_forward_norm=norm("pre_feedforward"),
        feed_forward=replace(layer.feed_forward, has_gelu=True),
        output_norms=(norm("post_attention"), norm("post_feedforward")),
    )


_DEFAULTS: dict[str, object] = dict(
    hidden_size=2304,
    intermediate_size=9216,
    num_hidden_layers=26,
    num_attention_heads=8,
    num_key_value_heads=4,
    query_pre_attn_scalar=256,
    sliding_window=4096,
    tie_word_embeddings=True,
    eos_token_id=1,
)
GEMMA2 = Family(
    _read_gemma2,
    _layer,
    _DEFAULTS | {"vocab_size": 256000, _SCORE_CAP: 50.0, _LOGIT_CAP: 30.0},
    lambda named: named or "GemmaTokenizer",
)
GEMMA3 = Family(_read_gemma3, _layer, _DEFAULTS | dict(vocab_size=262208), GEMMA2.tokenizer_class)
