"""Calls in which a written tensor lies on another of the call's tensors."""

import torch
from torch.utils._pytree import tree_flatten_with_path, tree_map_only, tree_unflatten

_SHIFTS = (0, 16)  # In bytes. With the first, tensors of one shape are the same view.


def _copied(call):
    return tree_map_only(torch.Tensor, torch.clone, call)


def _laid_on(tensor, memory, start):
    order = sorted(range(tensor.ndim), key=tensor.stride, reverse=True)
    strides = torch.empty_permuted(tensor.shape, order, device="meta").stride()
    flat = memory[start : start + tensor.nbytes].view(tensor.dtype)
    return flat.as_strided(tensor.shape, strides)


def _overlapping_calls(call, written):
    leaves, _ = tree_flatten_with_path(call)
    for i, (path, other) in enumerate(leaves):
        name, out = path[0].key, call[written]
        if name == written or not isinstance(other, torch.Tensor):
            continue
        for shift in _SHIFTS:
            if other.nbytes <= shift or out.nbytes == 0 or other.device != out.device:
                continue
            memory = out.new_zeros(max(other.nbytes, out.nbytes) + shift, dtype=torch.uint8)
            fresh, structure = tree_flatten_with_path(_copied(call))
            values = [value for _, value in fresh]
            _laid_on(out, memory, shift).copy_(out)
            values[i] = _laid_on(other, memory, 0).copy_(other)
            yield name, tree_unflatten(values, structure) | {written: _laid_on(out, memory, shift)}


def accepted_aliases(run, call, written, exempt=()):
    """Checks that each overlap is right or refused, and gives the pairs that `run` took."""
    accepted = set()
    for name in written:
        for other, overlapping in _overlapping_calls(call, name):
            if other in exempt:
                continue
            apart = _copied(overlapping)
            try:
                run(overlapping)
            except ValueError as error:
                assert "overlap" in str(error)
                compared = [key for key, value in call.items() if isinstance(value, torch.Tensor)]
            else:
                run(apart)
                compared = written
                accepted.add((name, other))
            for key in compared:
                torch.testing.assert_close(
                    overlapping[key],
                    apart[key],
                    equal_nan=True,
                    msg=f"`{key}` is wrong with `{name}` on `{other}`",
                )
    return accepted
