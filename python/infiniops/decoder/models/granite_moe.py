"""GraniteMoE: Llama with experts, maybe a shared one, and four multipliers."""

from dataclasses import replace

from infiniops.decoder.config import Config
from infiniops.decoder.layers import Experts, GatedMlp, Layer, Projection, Stacked
from infiniops.decoder.models import common, llama
from infiniops.decoder.models.family import Family
from infiniops.decoder.options import Options

_MULTIPLIERS = (
    "attention_multiplier",
    "embedding_multiplier",
    "residual_multiplier",
    "logits_scaling",
)
_IN_MEMORY = Stacked(
    "block_sparse_moe.router",
    "block_sparse_moe.experts.gate_up_proj",
    "block_sparse_moe.experts.down_proj",
)
_RELEASED = Stacked(
    "block_sparse_moe.router.layer",
    "block_sparse_moe.input_linear.weight",
    "block_sparse_moe.output_linear.weight",
)


def _read(options: Options, shared_size: int = 0) -> Config:
    config = common.read(options, context=2048, own_keys=_MULTIPLIERS)
    attention, embedding, residual, logits = (options.take(x, float, 1.0) for x in _MULTIPLIERS)
    config = common.with_attention_bias(config, options)
    return replace(
        common.without_window(config, options),
        mixture=replace(common.read_mixture(options, config.mlp_size), shared_size=shared_size),
        softmax_scale=attention,
        # Hidden states are kept divided by the residual multiplier, which only the norms' eps sees.
        embedding_scale=embedding / residual,
        norm_eps=config.norm_eps / residual**2,
        logit_scale=1 / logits,
    )


def _read_shared(options: Options) -> Config:
    key = "shared_intermediate_size"
    return _read(options, options.take(key, int) if options.take_any(key) else 0)


def _layer(config: Config, index: int) -> Layer:
    assert config.mixture
    shared = None
    if size := config.mixture.shared_size:
        shared = GatedMlp(
            size,
            Projection(("shared_mlp.input_linear",)),
            Projection(("shared_mlp.output_linear",)),
        )
    experts = Experts(config.mixture, _IN_MEMORY, _RELEASED, shared)
    return replace(llama.layer(config, index), feed_forward=experts)


GRANITE_MOE = Family(_read, _layer, llama.DEFAULTS, lambda _: "TokenizersBackend")
GRANITE_MOE_SHARED = replace(GRANITE_MOE, read=_read_shared)
