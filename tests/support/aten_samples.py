"""Inputs for ATen functions, overheard while torch's own OpInfo samples run."""

import contextlib
import functools
import itertools
import warnings
from collections import defaultdict
from unittest import mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

_SAMPLES_PER_INFO = 12
_MOST_ELEMENTS = 20000


def copied(arguments, device="cpu"):
    return tree_map_only(torch.Tensor, lambda each: each.detach().to(device, copy=True), arguments)


def is_plain(tensor):
    return (
        tensor.layout == torch.strided
        and not tensor.is_complex()
        and tensor.numel() < _MOST_ELEMENTS
    )


class _Listener(TorchDispatchMode):
    def __init__(self, heard):
        super().__init__()
        self._heard = heard

    def __torch_dispatch__(self, function, _types, args=(), kwargs=None):
        kwargs = kwargs or {}
        names = [each.name for each in function._schema.arguments]
        arguments = dict(zip(names, args, strict=False)) | kwargs
        tensors = [each for each in tree_leaves(arguments) if isinstance(each, torch.Tensor)]
        if all(map(is_plain, tensors)):
            self._heard[function._schema.name[6:].rstrip("_")].append(copied(arguments))
        return function(*args, **kwargs)


def _run(info, function, dtype, heard):
    samples = info.sample_inputs(
        "cpu", dtype, requires_grad=info.supports_autograd and dtype.is_floating_point
    )
    for sample in itertools.islice(samples, _SAMPLES_PER_INFO):
        # In inference mode, composite functions are heard before they decompose.
        for mode in (torch.inference_mode, torch.enable_grad):
            with contextlib.suppress(RuntimeError), mode():
                listener = _Listener(heard)
                with listener:
                    result = function(sample.input, *sample.args, **sample.kwargs)
                first = tree_leaves(result)[0]
                if getattr(first, "grad_fn", None):
                    seed = torch.rand_like(first)
                    with listener:
                        first.backward(seed)


@functools.cache
def overheard(wanted):
    """Arguments by their names, for each function's name without overload or trailing `_`."""
    from torch.testing._internal.common_methods_invocations import op_db

    heard = defaultdict(list)
    torch.manual_seed(0)
    # For each OpInfo, torch would search the whole stack for a unittest case.
    with (
        mock.patch("torch.testing._internal.common_utils.extract_test_fn", lambda: None),
        mock.patch("torch.testing._internal.opinfo.core.extract_test_fn", lambda: None),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        for info in op_db:
            names = {
                info.name.replace(".", "_"),
                info.aten_name,
                *(each.name for each in info.aliases),
            }
            if not names & wanted and not info.name.startswith("nn.functional"):
                continue
            supported = info.supported_dtypes("cpu")
            for dtype in [each for each in (torch.float32, torch.int64) if each in supported][:1]:
                for function in (info.op, *(alias.op for alias in info.aliases)):
                    _run(info, function, dtype, heard)
    return heard
