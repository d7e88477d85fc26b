"""Mixtral: Mistral with experts."""

from dataclasses import replace

from infiniops.decoder.config import Config
from infiniops.decoder.layers import Experts, Layer, Separate, Stacked
from infiniops.decoder.models import common, llama
from infiniops.decoder.models.family import Family
from infiniops.decoder.options import Options

IN_MEMORY = Stacked("mlp.gate", "mlp.experts.gate_up_proj", "mlp.experts.down_proj")
_RELEASED = Separate("block_sparse_moe.gate", "block_sparse_moe.experts", ("w1", "w3"), "w2")


def _read(options: Options) -> Config:
    config = common.read(options, context=131072, norm_eps=1e-5)
    config = replace(config, mixture=common.read_mixture(options, config.mlp_size))
    return common.with_window_throughout(config, options)


def _layer(config: Config, index: int) -> Layer:
    assert config.mixture
    experts = Experts(config.mixture, IN_MEMORY, _RELEASED)
    return replace(llama.layer(config, index), feed_forward=experts)


_DEFAULTS = llama.DEFAULTS | dict(intermediate_size=14336, num_key_value_heads=8, rope_theta=1e6)
MIXTRAL = Family(_read, _layer, _DEFAULTS, lambda _: "TokenizersBackend")
