"""The families. Each reads its `config.json` and describes its layers."""

from collections.abc import Mapping
from dataclasses import replace

from infiniops.decoder.config import Config
from infiniops.decoder.layers import Layer
from infiniops.decoder.models import (
    deepseek,
    gemma,
    gpt_oss,
    granite_moe,
    llama,
    mistral,
    mixtral,
    phi3,
    qwen,
    qwen_hybrid,
    qwen_moe,
)
from infiniops.decoder.models.family import Family
from infiniops.decoder.models.multimodal import TEXT_MODELS, text_options
from infiniops.decoder.options import Options
from infiniops.errors import UsageError

# By `model_type`.
FAMILIES: Mapping[str, Family] = {
    "deepseek_v3": deepseek.DEEPSEEK_V3,
    "gemma2": gemma.GEMMA2,
    "gemma3_text": gemma.GEMMA3,
    "gpt_oss": gpt_oss.GPT_OSS,
    "granitemoe": granite_moe.GRANITE_MOE,
    "granitemoeshared": granite_moe.GRANITE_MOE_SHARED,
    "llama": llama.LLAMA,
    "ministral": mistral.MISTRAL,
    "mistral": mistral.MISTRAL,
    "mixtral": mixtral.MIXTRAL,
    "phi3": phi3.PHI3,
    "qwen2": qwen.QWEN2,
    "qwen3": qwen.QWEN3,
    "qwen3_5_moe_text": qwen_hybrid.QWEN3_5_MOE,
    "qwen3_5_text": qwen_hybrid.QWEN3_5,
    "qwen3_moe": qwen_moe.QWEN3_MOE,
    "qwen3_next": qwen_hybrid.QWEN3_NEXT,
}


def read_config(options: Options) -> Config:
    options = text_options(options)
    name = options.take("model_type", str)
    if name not in FAMILIES:
        raise UsageError(
            f"model_type in {options.where}: the architecture {name!r} is not supported; "
            f"these are: {', '.join(sorted([*FAMILIES, *TEXT_MODELS]))}"
        )
    family = FAMILIES[name]
    return replace(family.read(options.with_defaults(**family.defaults)), family=name)


def layer_of(config: Config, index: int) -> Layer:
    return FAMILIES[config.family].layer(config, index)
