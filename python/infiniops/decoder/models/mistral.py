"""Mistral: Llama without biases, with a sliding window. With `layer_types`, it is Ministral."""

from infiniops.decoder.config import Config
from infiniops.decoder.models import common, llama
from infiniops.decoder.models.family import Family
from infiniops.decoder.options import Options


def _read(options: Options) -> Config:
    return common.with_window(common.read(options, context=131072), options)


_DEFAULTS = llama.DEFAULTS | dict(
    intermediate_size=14336, num_key_value_heads=8, sliding_window=4096
)
MISTRAL = Family(_read, llama.layer, _DEFAULTS, lambda _: "TokenizersBackend")
