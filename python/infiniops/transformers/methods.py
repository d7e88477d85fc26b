"""Methods that one module has in place of its class's."""

import functools
import types
import weakref
from collections.abc import Callable
from typing import Any

from torch._guards import TracingContext
from torch.nn import Module


def if_original(function: Any, full_name: str) -> Any:
    """The function if it was defined under that name, or else None.

    A wrapper takes the names of what it wraps, but keeps its own globals.
    """
    home = getattr(function, "__globals__", {}).get("__name__")
    return function if f"{home}.{getattr(function, '__qualname__', '')}" == full_name else None


def home_of_wrapped(function: Any, *packages: str) -> str | None:
    """Where its outermost wrapper was defined, if it and all its wrappers are the packages'."""
    homes = []
    while function is not None:
        homes.append(getattr(function, "__globals__", {}).get("__name__", ""))
        function = getattr(function, "__wrapped__", None)
    return homes[0] if all(each.partition(".")[0] in packages for each in homes) else None


class Method:
    """Runs `function`. With `replaces`, only while the class's method is the one of that full name.

    It refers to its module weakly: a cycle would keep a deleted model's memory until a collection.
    """

    def __init__(
        self, module: Module, name: str, function: Callable[..., Any], replaces: str = ""
    ) -> None:
        self._module, self._class = weakref.ref(module), type(module)
        self._name, self._function, self._replaces = name, function, replaces
        self._replaced = if_original(getattr(self._class, name), replaces)
        self._state = {key: value for key, value in vars(module).items() if not callable(value)}

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        module = self._module()
        if module is None:
            module = self.__self__
        current = getattr(type(module), self._name)
        if current is not self._replaced and self._replaces:
            return current(module, *arguments, **keywords)
        return self._function(module, *arguments, **keywords)

    @property
    def __self__(self) -> Module:
        """A method that has outlived its module gets a likeness, with the same weights."""
        module = self._module()
        if module is None:
            module = object.__new__(self._class)
            vars(module).update(self._state)
        return module

    @property
    def __wrapped__(self) -> types.MethodType:
        module = self.__self__
        return types.MethodType(getattr(type(module), self._name), module)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """TorchScript takes only a real method. Dynamo, given one, would skip `__call__`."""
        return Method if TracingContext.try_get() else types.MethodType

    def __getattr__(self, name: str) -> Any:
        """TorchScript, quantizers and offloaders, which look inside a method, find the class's."""
        return getattr(self.__wrapped__, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Method, (self.__self__, self._name, self._function, self._replaces)


def bind(module: Module, slot: str, method: Method) -> None:
    """Gives it the method as an attribute. Its copies and replicas will get their own."""
    vars(module)[slot] = method
    for hook, copier in (("__reduce_ex__", _reduce), ("_replicate_for_data_parallel", _replicate)):
        vars(module)[hook] = Method(module, hook, copier)


def _take_over_methods(module: Module) -> None:
    """A shallow copy starts with the methods of the original, and so with its weights."""
    for slot, method in vars(module).items():
        if isinstance(method, Method):
            vars(module)[slot] = Method(module, method._name, method._function, method._replaces)


def _replicate(module: Any) -> Any:
    replica = type(module)._replicate_for_data_parallel(module)
    _take_over_methods(replica)
    return replica


def _reduce(module: Module, protocol: int) -> tuple[Any, ...]:
    kind: Any = type(module)
    make, arguments, *contents = kind.__reduce_ex__(module, protocol)
    return _blank, (make, arguments), *contents


def _blank(make: Callable[..., Module], arguments: tuple[Any, ...]) -> Module:
    module = make(*arguments)
    vars(module)["__setstate__"] = functools.partial(_fill, module)
    return module


def _fill(module: Any, state: Any) -> None:
    del vars(module)["__setstate__"]
    module.__setstate__(state)
    _take_over_methods(module)
