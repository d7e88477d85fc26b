"""What the bindings ask of a tensor's framework. Only one already imported is ever used."""

import atexit
import functools
import importlib
import sys
from typing import Any

_DLPACK_CUDA = (2, 13)
_DLPACK_DEFAULT_STREAM = 1

_modules_at_exit: dict[str, Any] = {}


@atexit.register
def _keep_modules() -> None:
    """A finalizer may call us after `sys.modules` has been emptied."""
    for name in sys.modules.keys() & {"torch", "cupy", "numpy", "ml_dtypes"}:
        _modules_at_exit[name] = sys.modules[name]


def _module(name: str) -> Any:
    return sys.modules.get(name) or _modules_at_exit.get(name) or importlib.import_module(name)


def framework_of(tensor: object) -> str:
    """The top-level package of the tensor's type, or of the base that it derives from."""
    kind: type = type(tensor)
    return _package_of(kind)


@functools.lru_cache(maxsize=16)
def _package_of(kind: type) -> str:
    packages = [base.__module__.partition(".")[0] for base in kind.__mro__]
    return next((name for name in ("torch", "cupy", "numpy") if name in packages), packages[0])


def current_stream(tensor: Any) -> int:
    """The raw handle. A framework with no current stream uses the default one."""
    framework = framework_of(tensor)
    if framework == "cupy":
        return int(_module("cupy").cuda.get_current_stream(tensor.device.id).ptr)
    if framework == "torch" and (kind := tensor.device.type) != "cpu":
        stream = getattr(_module("torch"), kind).current_stream(tensor.device)
        return int(getattr(stream, f"{kind}_stream"))
    return 0


def export(tensor: Any, stream: int) -> object:
    """A DLPack capsule, with the tensor's pending work ordered before `stream`."""
    on_gpu = tensor.__dlpack_device__()[0] in _DLPACK_CUDA
    keywords = {"stream": stream or _DLPACK_DEFAULT_STREAM} if on_gpu else {}
    try:
        return tensor.__dlpack__(max_version=(1, 0), **keywords)
    except TypeError:
        return tensor.__dlpack__(**keywords)


def is_immutable(tensor: object) -> bool:
    """For capsules from before DLPack had a read-only flag."""
    return framework_of(tensor) in ("jax", "jaxlib")


def torch_empty_like() -> object:
    return _module("torch").empty_like


def empty(like: Any, shape: list[int], dtype: str) -> object:
    framework = framework_of(like)
    if framework == "torch":
        return like.new_empty(shape, dtype=getattr(_module("torch"), dtype))
    if framework == "numpy":
        if dtype.startswith(("bfloat", "float8")):
            _module("ml_dtypes")  # Teaches NumPy these names.
        return _module("numpy").empty(shape, dtype)
    if framework == "cupy":
        with like.device:
            return _module("cupy").empty(shape, dtype)
    raise TypeError(
        f"outputs can be allocated for torch, NumPy and CuPy inputs, not for "
        f"{type(like).__qualname__}; pass them in"
    )
