"""Qwen2 and Qwen3: biases or norms on the heads, and a window that some layers may have."""

from dataclasses import replace

from infiniops.decoder.config import Config
from infiniops.decoder.models import common, llama
from infiniops.decoder.models.family import Family
from infiniops.decoder.options import Options


def _with_window(config: Config, options: Options) -> Config:
    if options.take("use_sliding_window", bool, False):
        first_layer = options.take_any("max_window_layers", 28)
        if type(first_layer) is not int:
            raise options.error("max_window_layers", "a whole number")
        return common.with_window(config, options, first_layer)
    if common.with_window(config, options, config.layers).window:
        raise options.unsupported("layer_types", "sliding_attention needs use_sliding_window")
    return config


def _read_qwen2(options: Options) -> Config:
    return _with_window(replace(common.read(options, context=32768), qkv_bias=True), options)


def with_head_norms(config: Config, options: Options) -> Config:
    return replace(common.with_attention_bias(config, options), qk_norm=True)


def _read_qwen3(options: Options) -> Config:
    config = common.read(options, context=32768, head_size=128)
    return _with_window(with_head_norms(config, options), options)


DEFAULTS = llama.DEFAULTS | dict(
    vocab_size=151936,
    intermediate_size=22016,
    num_key_value_heads=32,
    sliding_window=4096,
    eos_token_id=None,
)
QWEN2 = Family(_read_qwen2, llama.layer, DEFAULTS, lambda _: "Qwen2Tokenizer")
QWEN3 = Family(_read_qwen3, llama.layer, DEFAULTS, lambda named: named or "Qwen2Tokenizer")
