"""A model's architecture, from a GGUF file's metadata and the tensors that it has."""

from collections.abc import Mapping

import numpy as np
from gguf import ReaderTensor

from infiniops.decoder.config import Config
from infiniops.decoder.models.common import HEAD_SIZES
from infiniops.decoder.options import Options
from infiniops.decoder.quantization import Quantization
from infiniops.decoder.rope import Rope, RopeByWave
from infiniops.decoder.rope_options import DEFAULT_THETA
from infiniops.errors import UsageError

ROPE_FACTORS = "rope_freqs.weight"
# Keys that change the maths, and the values at which they change nothing.
_NEUTRAL: Mapping[str, object] = {
    "attention.causal": True,
    "attention.scale": 0,
    "expert_count": 0,
    "rope.scaling.attn_factor": 1,
    "rope.scaling.yarn_attn_factor": 1,
    "rope.scaling.yarn_beta_fast": 32,
    "rope.scaling.yarn_beta_slow": 1,
    "rope.scaling.yarn_ext_factor": 1,
}


def _heads(metadata: Options, family: str) -> tuple[int, int, int]:
    """Query heads, KV heads and their size."""
    key = f"{family}.attention"
    heads = metadata.take(f"{key}.head_count", int)
    kv_heads = metadata.take(f"{key}.head_count_kv", int, heads)
    if heads % kv_heads:
        raise metadata.error(f"{key}.head_count_kv", f"a divisor of the {heads} heads")
    hidden_size = metadata.take(f"{family}.embedding_length", int)
    size = metadata.take(f"{key}.key_length", int, hidden_size // heads)
    if size not in HEAD_SIZES:
        raise metadata.error(f"{key}.key_length", f"even and at most {HEAD_SIZES[-1]}")
    metadata.take_choice(f"{key}.value_length", size)
    metadata.take_choice(f"{family}.rope.dimension_count", size)
    return heads, kv_heads, size


def _rope(metadata: Options, family: str, size: int, factors: ReaderTensor | None) -> Rope:
    key = f"{family}.rope"
    theta = metadata.take(f"{key}.freq_base", float, DEFAULT_THETA)
    kind = metadata.take_choice(f"{key}.scaling.type", "linear", "none", "yarn")
    given = [x for x in (f"{key}.scaling.factor", f"{key}.scale_linear") if metadata.take_any(x)]
    factor = metadata.take(given[0], float) if given and kind != "none" else 1.0
    if factors is not None:
        waves = factors.data
        if waves.dtype != np.float32 or waves.shape != (size // 2,) or not (waves > 0).all():
            raise UsageError(
                f"{ROPE_FACTORS} in {metadata.where} must be {size // 2} positive numbers of F32"
            )
        metadata.take_choice(f"{key}.scaling.type", "linear", "none")
        return RopeByWave(theta, factors=tuple((waves * factor).tolist()))
    if kind != "yarn":
        return Rope(theta, factor)
    context = metadata.take(f"{family}.context_length", int)
    original = metadata.take(f"{key}.scaling.original_context_length", int, context)
    yarn = dict(rope_type=kind, rope_theta=theta, factor=factor)
    return Rope.from_options(Options({"rope_parameters": yarn}, metadata.where), original)


def read_config(metadata: Options, tensors: Mapping[str, ReaderTensor]) -> Config:
    metadata.take("general.architecture", str)
    family = metadata.take_choice("general.architecture", "llama", "qwen2", "qwen3")
    for key, neutral in _NEUTRAL.items():
        metadata.take_choice(f"{family}.{key}", neutral)
    if "token_embd.weight" not in tensors:
        raise UsageError(f"{metadata.where} has no tensor token_embd.weight")
    heads, kv_heads, head_size = _heads(metadata, family)
    rope = _rope(metadata, family, head_size, tensors.get(ROPE_FACTORS))
    is_quantized = any(each.tensor_type.name.startswith("Q") for each in tensors.values())
    stored = tensors["token_embd.weight"].tensor_type.name
    return Config(
        vocabulary=int(tensors["token_embd.weight"].shape[-1]),
        hidden_size=metadata.take(f"{family}.embedding_length", int),
        mlp_size=metadata.take(f"{family}.feed_forward_length", int),
        layers=metadata.take(f"{family}.block_count", int),
        heads=heads,
        kv_heads=kv_heads,
        head_size=head_size,
        context=max(metadata.take(f"{family}.context_length", int), rope.extended_context),
        norm_eps=metadata.take(f"{family}.attention.layer_norm_rms_epsilon", float),
        rope=rope,
        tied_embedding="output.weight" not in tensors,
        qk_norm=family == "qwen3",
        qkv_bias="blk.0.attn_q.bias" in tensors,
        output_bias="blk.0.attn_output.bias" in tensors,
        mlp_bias="blk.0.ffn_up.bias" in tensors,
        dtype={"F32": "float32", "F16": "float16"}.get(stored, "bfloat16"),
        family=family,
        quantization=Quantization("gguf") if is_quantized else None,
    )
