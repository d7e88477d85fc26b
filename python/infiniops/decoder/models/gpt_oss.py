"""gpt-oss: attention with sinks and a window in every other layer, and experts with biases."""

from dataclasses import replace

from infiniops.decoder.config import ClampedGate, Config
from infiniops.decoder.layers import Experts, Layer, Mxfp4Blocks, Stacked
from infiniops.decoder.models import common, llama
from infiniops.decoder.models.family import Family
from infiniops.decoder.options import Options
from infiniops.decoder.rope import Rope

_NAMES = "mlp.router", "mlp.experts.gate_up_proj", "mlp.experts.down_proj"
_YARN = dict(rope_type="yarn", factor=32.0, truncate=False, original_max_position_embeddings=4096)


def _read_rope(options: Options, context: int, _head_size: int) -> Rope:
    if options.take_any("rope_parameters") is None:
        options = options.with_values(rope_parameters=_YARN)
    return Rope.from_options(options, context)


def _read(options: Options) -> Config:
    config = common.read(
        options, context=131072, norm_eps=1e-5, head_size=64, read_rope=_read_rope, takes_mxfp4=True
    )
    config = common.with_window(common.with_attention_bias(config, options), options)
    if config.window and not options.take_list("layer_types"):
        config = replace(config, windowed_layers=range(0, config.layers, 2))
    gate = ClampedGate(options.take("swiglu_alpha", float), options.take("swiglu_limit", float))
    mixture = common.read_mixture(options, config.mlp_size, experts=128, chosen=4)
    return replace(config, mixture=replace(mixture, has_biases=True, clamped_gate=gate))


def _layer(config: Config, index: int) -> Layer:
    assert config.mixture
    plain = Stacked(*_NAMES, is_transposed=True)
    is_mxfp4 = config.quantization and config.quantization.method == "mxfp4"
    experts = Experts(config.mixture, plain, Mxfp4Blocks(*_NAMES) if is_mxfp4 else plain)
    return replace(llama.layer(config, index, sinks="self_attn.sinks"), feed_forward=experts)


_DEFAULTS = dict(
    vocab_size=201088,
    hidden_size=2880,
    intermediate_size=2880,
    num_hidden_layers=36,
    num_attention_heads=64,
    num_key_value_heads=8,
    attention_bias=True,
    sliding_window=128,
    rope_theta=150000.0,
    swiglu_alpha=1.702,
    swiglu_limit=7.0,
)
GPT_OSS = Family(_read, _layer, _DEFAULTS)
