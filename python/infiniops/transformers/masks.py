"""The masks of `sdpa` and `eager`, with a note on those that flash attention can do without.

A causal mask with padding only on the left is each sequence's range of keys, and perhaps a sliding
window. Hooks and other code see the mask itself. The note counts only until they change it.
"""

from typing import Any

import torch
from torch import Tensor
from transformers.masking_utils import (
    ALL_MASK_ATTENTION_FUNCTIONS,
    causal_mask_function,
    eager_mask,
    sdpa_mask,
)
from transformers.utils.import_utils import is_tracing

# Each sequence's first key and end, and the window. A plain tuple, so that `torch.load` takes it.
Ranges = tuple[Tensor, Tensor, int | None]


def make_mask(**options: Any) -> Any:
    return _with_note(ALL_MASK_ATTENTION_FUNCTIONS["sdpa"], sdpa_mask, options)


def make_eager_mask(**options: Any) -> Any:
    return _with_note(ALL_MASK_ATTENTION_FUNCTIONS["eager"], eager_mask, options)


def _with_note(make: Any, original: Any, options: dict[str, Any]) -> Any:
    if torch.compiler.is_compiling():
        mask = make(**options)
    else:
        with torch.inference_mode(False):  # Its tensors would not count their changes.
            mask = make(**options)
    if mask is not None and make is original:
        mask._infiniops_ranges = _find_ranges(options)
    return mask


def ranges_of(mask: Tensor) -> Ranges | None:
    ranges: Ranges | None = getattr(mask, "_infiniops_ranges", None)
    if ranges is None:
        return None
    is_changed = (
        len(_as_length(mask)) if torch.compiler.is_dynamo_compiling() else _is_changed(mask)
    )
    return None if is_changed else ranges


def _is_changed(mask: Tensor) -> bool:
    return mask.is_inference() or mask._version > 0


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _as_length(mask: Tensor) -> Tensor:
    """Dynamo cannot branch on a tensor's version, but it can on a shape."""
    return mask.new_empty(int(_is_changed(mask)))


def _find_ranges(options: dict[str, Any]) -> Ranges | None:
    window, dropped = _sliding_window(options), options["kv_offset"]
    if not window and (options["mask_function"] is not causal_mask_function or dropped):
        return None
    padding, end = options.get("attention_mask"), options["q_offset"] + options["q_length"]
    # Whether it has gaps is a question for the host, which a graph cannot ask.
    if padding is not None and (is_tracing(padding) or _has_gaps(padding, end)):
        return None
    begins = torch.zeros(options["batch_size"], dtype=torch.int32, device=options["device"])
    ends = (begins + end).int()
    if padding is not None:
        begins = (padding.cumsum(1) == 0).sum(1, dtype=torch.int32).minimum(ends)
    if window:  # Its cache no longer has the first keys.
        begins, ends = (begins - dropped).clamp(min=0), (ends - dropped).clamp(min=0)
    return begins, ends, window


def _sliding_window(options: dict[str, Any]) -> int | None:
    """A window's function is opaque, but transformers allows the skip only if it adds no more."""
    window = getattr(options.get("config"), "sliding_window", None)
    is_plain = options.get("allow_is_causal_skip") and options.get("local_size") == window
    return window if is_plain else None


def _has_gaps(padding: Tensor, end: int | Tensor) -> bool:
    """Whether a key is hidden after one that is not. A static cache's unused end does not count."""
    is_used = torch.arange(1, padding.shape[1], device=padding.device) < end
    return bool((padding[:, :-1] & ~padding[:, 1:] & is_used).any() | (padding.shape[1] < end))
