"""Llama, whose layer the other families vary."""

from dataclasses import replace

from infiniops.decoder.config import Config
from infiniops.decoder.layers import Attention, GatedMlp, Layer, Projection, RmsNorm
from infiniops.decoder.models import common
from infiniops.decoder.models.family import Family
from infiniops.decoder.options import Options


def _read(options: Options) -> Config:
    config = common.without_window(common.read(options, context=2048), options)
    config = common.with_attention_bias(config, options)
    return replace(config, mlp_bias=options.take("mlp_bias", bool, False))


def layer(
    config: Config,
    index: int,
    qkv: tuple[str, ...] = ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    gate_up: tuple[str, ...] = ("mlp.gate_proj", "mlp.up_proj"),
    sinks: str | None = None,
) -> Layer:
    def norm(module: str) -> RmsNorm:
        return RmsNorm(module, config.norm_eps, config.norm_offset)

    is_windowed = index in config.windowed_layers
    attention = Attention(
        config.heads,
        config.kv_heads,
        config.head_size,
        config.window_rope if is_windowed and config.window_rope else config.rope,
        qkv=Projection(qkv, config.qkv_bias),
        output=Projection(("self_attn.o_proj",), config.output_bias),
        head_norms=("self_attn.q_norm", "self_attn.k_norm") if config.qk_norm else None,
        window=config.window if is_windowed else None,
        softmax_scale=config.softmax_scale,
        sinks=sinks,
        score_cap=config.score_cap,
    )
    mlp = GatedMlp(
        config.mlp_size,
        gate_up=Projection(gate_up, config.mlp_bias),
        down=Projection(("mlp.down_proj",), config.mlp_bias),
    )
    return Layer(norm("input_layernorm"), attention, norm("post_attention_layernorm"), mlp)


DEFAULTS: dict[str, object] = dict(
    vocab_size=32000,
    hidden_size=4096,
    intermediate_size=11008,
    num_hidden_layers=32,
    num_attention_heads=32,
    eos_token_id=2,
)
LLAMA = Family(_read, layer, DEFAULTS)
