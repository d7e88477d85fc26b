"""The sampling that a checkpoint's authors chose."""

from pathlib import Path
from typing import Any

from infiniops.decoder.options import Options, read_json


def _take_within(options: Options, name: str, default: float, most: float) -> float:
    value = options.take_any(name, default)
    if type(value) not in (int, type(default)) or not 0 <= value <= most:
        kind = "a whole number" if isinstance(default, int) else "a number"
        raise options.error(name, f"{kind} from 0 to {most}")
    return type(default)(value)


def read_sampling(folder: Path) -> dict[str, Any]:
    """As arguments of `Sampler`. Missing keys have transformers' defaults."""
    path = folder / "generation_config.json"
    options = Options(read_json(path), path.name)
    temperature = _take_within(options, "temperature", 1.0, 3.4e38)
    top_k = _take_within(options, "top_k", 50, 2**63 - 1)
    top_p = _take_within(options, "top_p", 1.0, 1)
    return {
        "temperature": temperature if options.take("do_sample", bool, False) else 0.0,
        # In transformers a top-p of 0 keeps the best token, where ours would keep all.
        "top_k": top_k if top_p > 0 else 1,
        "top_p": top_p,
        "min_p": _take_within(options, "min_p", 0.0, 1),
        "repetition_penalty": options.take("repetition_penalty", float, 1.0),
    }
