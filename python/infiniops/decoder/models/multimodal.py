"""Checkpoints that hold a text model beside a vision tower, of which only the first runs."""

from infiniops.decoder.options import Options

# By `model_type`.
TEXT_MODELS = {
    "gemma3": "gemma3_text",
    "qwen3_5": "qwen3_5_text",
    "qwen3_5_moe": "qwen3_5_moe_text",
}
_OUTER_KEYS = "dtype", "torch_dtype", "quantization_config", "eos_token_id", "tie_word_embeddings"


def text_options(options: Options) -> Options:
    """Those of a text model stay as they are."""
    if (name := TEXT_MODELS.get(options.take("model_type", str))) is None:
        return options
    outer = {key: value for key in _OUTER_KEYS if (value := options.take_any(key))}
    heads = [
        str(each).replace("ForConditionalGeneration", "ForCausalLM")
        for each in options.take_list("architectures")
    ]
    text = options.take_object("text_config")
    return text.with_values(**outer, model_type=name, architectures=heads)
