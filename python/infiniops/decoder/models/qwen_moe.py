"""Qwen3-MoE: Qwen3 with experts in some or all of its layers."""

from dataclasses import replace

from infiniops.decoder.config import Config, Mixture
from infiniops.decoder.layers import Experts, Layer, Separate
from infiniops.decoder.models import common, llama, mixtral, qwen
from infiniops.decoder.models.family import Family
from infiniops.decoder.options import Options

RELEASED = Separate("mlp.gate", "mlp.experts", ("gate_proj", "up_proj"), "down_proj")


def read_mixture(options: Options) -> Mixture:
    size = options.take("moe_intermediate_size", int, 768)
    dense_layers = options.take_list("mlp_only_layers")
    if any(type(each) is not int for each in dense_layers):
        raise options.error("mlp_only_layers", "a list of whole numbers")
    return replace(
        common.read_mixture(options, size, experts=128, chosen=8),
        renormalizes=options.take("norm_topk_prob", bool, False),
        dense_layers=tuple(dense_layers),
        layer_step=options.take("decoder_sparse_step", int, 1),
    )


def _read(options: Options) -> Config:
    config = qwen.with_head_norms(common.read(options, context=32768), options)
    config = replace(config, mixture=read_mixture(options))
    if options.take("use_sliding_window", bool, False):
        return common.with_window_throughout(config, options)
    return config


def layer(config: Config, index: int) -> Layer:
    dense, mixture = llama.layer(config, index), config.mixture
    if mixture is None or index in mixture.dense_layers or (index + 1) % mixture.layer_step:
        return dense
    return replace(dense, feed_forward=Experts(mixture, mixtral.IN_MEMORY, RELEASED))


_DEFAULTS = qwen.DEFAULTS | dict(
    hidden_size=2048, intermediate_size=6144, num_hidden_layers=24, num_key_value_heads=4
)
QWEN3_MOE = Family(_read, layer, _DEFAULTS, qwen.QWEN3.tokenizer_class)
