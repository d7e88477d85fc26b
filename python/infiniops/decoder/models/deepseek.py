"""DeepSeek-V3: latent attention, and after some dense layers, grouped and shared experts."""

from dataclasses import replace

from infiniops.decoder.config import Config, Groups, Latent, Mixture
from infiniops.decoder.layers import Experts, GatedMlp, LatentAttention, Layer, Projection, RmsNorm
from infiniops.decoder.models import common, llama, mixtral, qwen_moe
from infiniops.decoder.models.family import Family
from infiniops.decoder.options import Options
from infiniops.decoder.rope import yarn_mscale
from infiniops.decoder.rope_options import RopeOptions

_LATENT_EPS = 1e-6  # Whatever `rms_norm_eps` is.
_WIDEST_LATENT, _WIDEST_ENTRY = 512, 576  # That `flash_mla_with_kvcache` takes.


def _read_latent(options: Options) -> Latent:
    widest_head = common.HEAD_SIZES[-1]
    if (rotary := options.take_at_most("qk_rope_head_dim", widest_head - 2)) % 2:
        raise options.error("qk_rope_head_dim", "even")
    options.take_choice("head_dim", rotary)
    plain = options.take_at_most("qk_nope_head_dim", widest_head - rotary)
    has_query_rank = options.take_any("q_lora_rank") is not None
    return Latent(
        rank=options.take_at_most("kv_lora_rank", min(_WIDEST_LATENT, _WIDEST_ENTRY - rotary)),
        query_rank=options.take("q_lora_rank", int) if has_query_rank else None,
        plain_size=plain,
        rotary_size=rotary,
        value_size=options.take_at_most("v_head_dim", plain + rotary),
        is_interleaved=options.take("rope_interleave", bool, False),
    )


def _read_mixture(options: Options) -> Mixture:
    options.take_choice("scoring_func", "sigmoid")
    options.take_choice("topk_method", "noaux_tc")
    options.take_choice("moe_layer_freq", 1)
    size = options.take("moe_intermediate_size", int)
    mixture = common.read_mixture(options, size, experts=256, chosen=8, own_key="n_routed_experts")
    group_size, rest = divmod(mixture.experts, count := options.take("n_group", int))
    if rest or group_size < 2:
        raise options.error("n_group", f"a divisor of the {mixture.experts} experts, and less")
    chosen = options.take_at_most("topk_group", count)
    options.take_at_most("num_experts_per_tok", chosen * group_size)
    return replace(
        mixture,
        renormalizes=options.take("norm_topk_prob", bool, False),
        shared_size=size * options.take("n_shared_experts", int),
        dense_layers=range(options.take_count("first_k_dense_replace")),
        groups=Groups(count, chosen, options.take("routed_scaling_factor", float)),
    )


def _softmax_scale(options: Options, config: Config, latent: Latent) -> float:
    """A stretched rope sharpens the scores of the plain channels too."""
    rope = RopeOptions(options, config.context).own
    weight = rope.take("mscale_all_dim", float) if rope.take_any("mscale_all_dim") else 0
    return float(latent.key_size**-0.5 * yarn_mscale(config.rope.factor, weight) ** 2)


def _read(options: Options) -> Config:
    latent = _read_latent(options)
    # Every head expands its own keys, whatever `num_key_value_heads` says.
    options = options.with_values(num_key_value_heads=options.take("num_attention_heads", int))
    config = common.read(options, context=4096, head_size=latent.rotary_size)
    return replace(
        common.without_window(common.with_attention_bias(config, options), options),
        head_size=latent.key_size,
        latent=latent,
        mixture=_read_mixture(options),
        softmax_scale=_softmax_scale(options, config, latent),
    )


def _attention(config: Config, latent: Latent) -> LatentAttention:
    assert config.softmax_scale
    query, query_down = Projection(("self_attn.q_proj",)), None
    if latent.query_rank:
        query = Projection(("self_attn.q_b_proj",))
        query_down = (
            Projection(("self_attn.q_a_proj",), config.qkv_bias),
            RmsNorm("self_attn.q_a_layernorm", _LATENT_EPS),
        )
    return LatentAttention(
        config.heads,
        latent,
        config.rope,
        config.softmax_scale,
        query_down,
        query,
        down=Projection(("self_attn.kv_a_proj_with_mqa",), config.qkv_bias),
        norm=RmsNorm("self_attn.kv_a_layernorm", _LATENT_EPS),
        up=Projection(("self_attn.kv_b_proj",)),
        output=Projection(("self_attn.o_proj",), config.output_bias),
    )


def _layer(config: Config, index: int) -> Layer:
    assert config.latent and config.mixture
    layer = replace(llama.layer(config, index), mixer=_attention(config, config.latent))
    if index in config.mixture.dense_layers:
        return layer
    shared = GatedMlp(
        config.mixture.shared_size,
        Projection(("mlp.shared_experts.gate_proj", "mlp.shared_experts.up_proj")),
        Projection(("mlp.shared_experts.down_proj",)),
    )
    experts = Experts(config.mixture, mixtral.IN_MEMORY, qwen_moe.RELEASED, shared)
    return replace(layer, feed_forward=experts)


_DEFAULTS = dict(
    vocab_size=129280,
    hidden_size=7168,
    intermediate_size=18432,
    num_hidden_layers=61,
    num_attention_heads=128,
    eos_token_id=1,
    kv_lora_rank=512,
    q_lora_rank=1536,
    qk_nope_head_dim=128,
    qk_rope_head_dim=64,
    v_head_dim=128,
    rope_interleave=True,
    moe_intermediate_size=2048,
    num_experts_per_tok=8,
    n_shared_experts=1,
    n_group=8,
    topk_group=4,
    norm_topk_prob=True,
    routed_scaling_factor=2.5,
    first_k_dense_replace=3,
)
DEEPSEEK_V3 = Family(_read, _layer, _DEFAULTS)
