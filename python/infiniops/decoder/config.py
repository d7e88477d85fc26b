"""A model's architecture, from its `config.json`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from infiniops.decoder.options import Options
from infiniops.decoder.rope import Rope
from infiniops.errors import UsageError

_ARCHITECTURES = {
    "llama": "LlamaForCausalLM",
    "qwen2": "Qwen2ForCausalLM",
    "qwen3": "Qwen3ForCausalLM",
}

# Notes on training and provenance, and the sizes of a window that is switched off.
_HARMLESS = (
    r"_.*|.*_version|.*_token_id|transformers\..*|unsloth_.*|is_llama_config|use_cache"
    r"|attention_dropout|initializer_range|pretraining_tp|gradient_checkpointing"
    r"|max_window_layers|sliding_window"
)


@dataclass(frozen=True)
class Config:
    vocabulary: int
    hidden_size: int
    mlp_size: int
    layers: int
    heads: int
    kv_heads: int
    head_size: int
    context: int
    norm_eps: float = 1e-6
    rope: Rope = field(default_factory=Rope)
    tied_embedding: bool = False
    qk_norm: bool = False
    qkv_bias: bool = False
    output_bias: bool = False
    mlp_bias: bool = False
    dtype: str = "float32"

    @staticmethod
    def from_json(values: Mapping[str, object]) -> "Config":
        """Refuses, by name, whatever the decoder would not honour."""
        options = Options(values, "config.json")
        family = options.take("model_type", str)
        if family not in _ARCHITECTURES:
            raise UsageError(
                f"the architecture {family!r} is not supported; "
                f"these are: {', '.join(_ARCHITECTURES)}"
            )
        layers = options.take("num_hidden_layers", int)
        options.take_choice("architectures", [_ARCHITECTURES[family]])
        options.take_choice("hidden_act", "silu", "swish")
        options.take_choice("partial_rotary_factor", 1)
        for switch in ("use_sliding_window", "rope_interleaved", "use_mrope"):
            options.take_choice(switch, False)
        for kind in options.take_any("layer_types", []):
            Options({"layer_types": kind}, "config.json").take_choice(
                "layer_types", "full_attention"
            )
        if family == "llama":  # It has no switch for the window.
            options.take_choice("sliding_window", None)

        hidden_size = options.take("hidden_size", int)
        heads = options.take("num_attention_heads", int)
        attention_bias = family != "qwen2" and options.take("attention_bias", bool, False)
        dtypes = ("float32", "float16", "bfloat16")
        legacy_dtype = options.take_choice("torch_dtype", *dtypes)
        config = Config(
            vocabulary=options.take("vocab_size", int),
            hidden_size=hidden_size,
            mlp_size=options.take("intermediate_size", int),
            layers=layers,
            heads=heads,
            kv_heads=options.take("num_key_value_heads", int, heads),
            head_size=options.take(
                "head_dim", int, 128 if family == "qwen3" else hidden_size // heads
            ),
            context=options.take(
                "max_position_embeddings", int, 2048 if family == "llama" else 32768
            ),
            norm_eps=options.take("rms_norm_eps", float, 1e-6),
            rope=Rope.from_options(options),
            tied_embedding=options.take("tie_word_embeddings", bool, False),
            qk_norm=family == "qwen3",
            qkv_bias=attention_bias or family == "qwen2",
            output_bias=attention_bias,
            mlp_bias=family == "llama" and options.take("mlp_bias", bool, False),
            dtype=options.take_choice("dtype", legacy_dtype, *dtypes),
        )
        options.finish(_HARMLESS)
        return config
