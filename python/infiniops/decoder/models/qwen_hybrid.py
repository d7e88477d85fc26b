"""Qwen3-Next and Qwen3.5: the gated delta rule in most layers, and gated attention in the rest."""

from dataclasses import replace

from infiniops.decoder.config import Config, DeltaHeads
from infiniops.decoder.layers import Attention, DeltaNet, Experts, GatedMlp, Layer, Projection
from infiniops.decoder.models import common, qwen, qwen_moe
from infiniops.decoder.models.family import Family
from infiniops.decoder.options import Options
from infiniops.decoder.rope import Rope
from infiniops.decoder.rope_options import RopeOptions

# What the operators take.
_MOST_TAPS, _LARGEST_KEY = 8, 256


def _read_rope(options: Options, context: int, head_size: int) -> Rope:
    # Text has the same position on all of M-RoPE's axes, so their sections change nothing.
    given = RopeOptions(options, context, has_sections=True)
    return replace(Rope.scaled(given), rotary_size=given.rotary_size(head_size))


def _delta_layers(options: Options, layers: int) -> tuple[int, ...]:
    if not (kinds := options.take_list("layer_types")):
        step = options.take("full_attention_interval", int, 4)
        return tuple(x for x in range(layers) if (x + 1) % step)
    if others := [x for x in kinds if x not in (*common.FULL_ATTENTION, "linear_attention")]:
        raise options.unsupported("layer_types", f"one is {others[0]!r}")
    if len(kinds) != layers:
        raise options.error("layer_types", f"a list of {layers}, one for each layer")
    return tuple(x for x, kind in enumerate(kinds) if kind == "linear_attention")


def _read_dense(options: Options) -> Config:
    config = common.read(options, context=32768, head_size=256, read_rope=_read_rope)
    delta = DeltaHeads(
        heads=options.take("linear_num_value_heads", int, 32),
        kv_heads=options.take("linear_num_key_heads", int, 16),
        key_size=options.take_at_most("linear_key_head_dim", _LARGEST_KEY, 128),
        value_size=options.take("linear_value_head_dim", int, 128),
        taps=options.take_at_most("linear_conv_kernel_dim", _MOST_TAPS, 4),
        layers=_delta_layers(options, config.layers),
    )
    if delta.heads % delta.kv_heads:
        wanted = f"a divisor of linear_num_value_heads ({delta.heads})"
        raise options.error("linear_num_key_heads", wanted)
    return replace(qwen.with_head_norms(config, options), norm_offset=1.0, delta=delta)


def _read_next(options: Options) -> Config:
    shared_size = options.take("shared_expert_intermediate_size", int)
    mixture = replace(qwen_moe.read_mixture(options), shared_size=shared_size)
    return replace(_read_dense(options), mixture=mixture)


def _read_qwen3_5_moe(options: Options) -> Config:
    everywhere = dict(norm_topk_prob=True, mlp_only_layers=None, decoder_sparse_step=None)
    return _read_next(options.with_values(**everywhere))


def _layer(config: Config, index: int, is_by_key_head: bool = False) -> Layer:
    layer = qwen_moe.layer(config, index)
    if isinstance(experts := layer.feed_forward, Experts):
        gate, up, down = (f"mlp.shared_expert.{x}_proj" for x in ("gate", "up", "down"))
        shared = GatedMlp(experts.mixture.shared_size, Projection((gate, up)), Projection((down,)))
        experts = replace(experts, shared=shared, shared_gate="mlp.shared_expert_gate")
        layer = replace(layer, feed_forward=experts)
    assert config.delta and isinstance(layer.mixer, Attention)
    if index in config.delta.layers:
        return replace(layer, mixer=DeltaNet("linear_attn", config.delta, is_by_key_head))
    return replace(layer, mixer=replace(layer.mixer, is_gated=True))


_DENSE: dict[str, object] = dict(
    vocab_size=248320,
    hidden_size=4096,
    intermediate_size=12288,
    num_hidden_layers=32,
    num_attention_heads=16,
    num_key_value_heads=4,
    partial_rotary_factor=0.25,
)
_SPARSE = _DENSE | dict(
    hidden_size=2048,
    num_key_value_heads=2,
    moe_intermediate_size=512,
    shared_expert_intermediate_size=512,
    norm_topk_prob=True,
)
QWEN3_NEXT = Family(
    _read_next,
    lambda config, index: _layer(config, index, is_by_key_head=True),
    _SPARSE
    | dict(vocab_size=151936, intermediate_size=5632, num_hidden_layers=48)
    | dict(num_experts=512, num_experts_per_tok=10),
    qwen.QWEN3.tokenizer_class,
)
QWEN3_5 = Family(_read_dense, _layer, _DENSE, lambda _: "Qwen3_5Tokenizer")
QWEN3_5_MOE = Family(
    _read_qwen3_5_moe,
    _layer,
    _SPARSE | dict(num_hidden_layers=40, num_experts=256),
    QWEN3_5.tokenizer_class,
)
