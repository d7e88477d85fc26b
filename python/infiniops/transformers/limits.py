"""When our kernels give what a module's own code would."""

import torch
from torch import Tensor
from torch._subclasses.fake_tensor import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.autograd import forward_ad
from torch.utils._device import DeviceContext

from infini import ops

# How an operator declines a call, such as one on nested tensors, before it writes anything.
REFUSALS = (TypeError, ValueError, NotImplementedError)

# Any other subclass, such as a quantized or sharded one, gives its memory a meaning of its own.
PLAIN_TYPES = (Tensor, torch.nn.Parameter, FakeTensor, FunctionalTensor)
_DTYPES = (torch.bfloat16, torch.float16, torch.float32)
_DEVICE_TYPES = tuple(
    each
    for each in ("cpu", "cuda", "mlu", "musa", "npu")
    if ops.RmsNorm.active_implementation_indices(each)
)


def can_serve(first: Tensor, *others: Tensor | None) -> bool:
    """Whether all are plain tensors of one dtype that we have, and nothing in torch steps in."""
    if type(first) not in PLAIN_TYPES:  # It may be no tensor at all, as under `torch.fx`.
        return False
    dtype, has_gradients = first.dtype, torch.is_grad_enabled()
    device_type = "cuda" if first.is_cuda else "cpu" if first.is_cpu else first.device.type
    if dtype not in _DTYPES or device_type not in _DEVICE_TYPES:
        return False
    for each in (first, *others):
        if each is not None and (
            type(each) not in PLAIN_TYPES
            or each.dtype != dtype
            or (has_gradients and each.requires_grad)
        ):
            return False
    return not (
        (torch.is_autocast_enabled(device_type) and torch.get_autocast_dtype(device_type) != dtype)
        or torch._C._are_functorch_transforms_active()
        or forward_ad._current_level >= 0
        or torch._C._get_tracing_state()
        or _has_a_mode()
    )


def _has_a_mode() -> bool:
    """Whether a mode expects torch's calls. A default device does not, and export knows ours."""
    functions = torch._C._len_torch_function_stack()
    if functions == 1 and type(torch._C._get_function_stack_at(0)) is DeviceContext:
        functions = 0
    if torch.compiler.is_dynamo_compiling():
        return functions > 0
    return (
        bool(functions or torch._C._len_torch_dispatch_stack())
        and not torch.compiler.is_exporting()
    )
