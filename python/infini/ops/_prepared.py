"""The class that goes with each operator's function."""

import sys
from collections.abc import Callable, Iterable

from infini.ops import _core

_OPTIONS = ("stream", "implementation_index", "workspace")


class PreparedOperator:
    """`op = Op(*args)` checks the arguments, and `op(*args)` runs on them or their like.

    The `stream`, `implementation_index` and `workspace` it is made with are its calls' defaults.
    """

    _name: str
    _check: Callable[..., None]
    _run: Callable[..., None]

    def __init__(self, /, *args: object, **keywords: object) -> None:
        self._check(*args, **keywords)
        self._options = {key: keywords[key] for key in _OPTIONS if key in keywords}

    def __call__(self, /, *args: object, **keywords: object) -> None:
        self._run(*args, **{**self._options, **keywords})

    @classmethod
    def active_implementation_indices(cls, device: str) -> list[int]:
        """The slots that this build has for a device type, such as "cpu" or "cuda"."""
        return _core.active_slots(cls._name, device)

    @staticmethod
    def clear_cache() -> None:
        """Does nothing: calls keep no state for each shape."""


def allow_in_graphs(operators: Iterable[object]) -> None:
    """torch.compile then calls them on fake tensors, which `_torch.tracing` serves."""
    allow = sys.modules["torch._dynamo"].allow_in_graph
    for each in operators:
        allow(each._run if isinstance(each, type) and issubclass(each, PreparedOperator) else each)


def public_names() -> dict[str, object]:
    names: dict[str, object] = {}
    for class_name, function, check, run in _core.operators():
        members = {
            "__module__": "infini.ops",
            "__doc__": function.__doc__,
            "_name": function.__name__,
            "_check": check,
            "_run": run,
        }
        names[function.__name__] = function
        names[class_name] = type(class_name, (PreparedOperator,), members)
    return names
