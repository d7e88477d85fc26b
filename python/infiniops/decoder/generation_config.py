"""The sampling that a checkpoint's authors chose."""

from pathlib import Path
from typing import Any

from infiniops.decoder.options import Options, read_json


def _take_within(options: Options, name: str, default: float, least: float, most: float) -> float:
    value = options.take_any(name, default)
    if type(value) not in (int, float) or not least <= value <= most:
        raise options.error(name, f"a number from {least} to {most}")
    return float(value)


def _take_top_k(options: Options) -> int:
    # Checkpoints that are meant for vLLM turn it off with -1.
    top_k = _take_within(options, "top_k", 50, -1, 2**53)
    if not top_k.is_integer():
        raise options.error("top_k", "a whole number")
    return max(int(top_k), 0)


def read_sampling(folder: Path) -> dict[str, Any]:
    """As arguments of `Sampler`. Missing keys have transformers' defaults."""
    path = folder / "generation_config.json"
    options = Options(read_json(path), path.name)
    temperature = _take_within(options, "temperature", 1, 0, 3.4e38)
    top_k = _take_top_k(options)
    top_p = _take_within(options, "top_p", 1, 0, 1)
    return {
        "temperature": temperature if options.take("do_sample", bool, False) else 0.0,
        # In transformers a top-p of 0 keeps the best token, where ours would keep all.
        "top_k": top_k if top_p > 0 else 1,
        "top_p": top_p,
        "min_p": _take_within(options, "min_p", 0, 0, 1),
        "repetition_penalty": options.take("repetition_penalty", float, 1.0),
    }
