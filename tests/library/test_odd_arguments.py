"""No argument, however odd, crashes a call."""

import collections.abc
import contextlib
import gc

import numpy as np
import pytest

from infini import ops
from infini.ops._signatures import overloads_of
from support.calls import every_call

SURROGATE = "\udc80"


def raising(*_):
    raise ValueError(SURROGATE)


class UnprintableError(Exception):
    __str__ = raising


def raising_unprintably(*_):
    raise UnprintableError


def having(*bases, **methods):
    return type("Odd", bases, methods)()


def oddities():
    circular = []
    circular.append(circular)
    return [
        *(SURROGATE, "\0", "", b"float32", 10**5000, -(2**63), float("nan"), 1j, ..., object()),
        *(circular, [SURROGATE], [None], [10**30], range(10**18), {}, iter([1])),
        type("Meta", (type,), {"__name__": SURROGATE})("Odd", (), {}),
        having(__str__=lambda _: SURROGATE),
        having(__str__=raising),
        having(__index__=raising_unprintably, __float__=raising),
        having(__index__=lambda _: 1, __bool__=raising),
        having(__index__=lambda _: 2**70, __str__=lambda _: SURROGATE),
        having(__getattr__=raising),
        having(data_ptr=raising),
        having(data_ptr=lambda _: 0, dtype=SURROGATE),
        having(data_ptr=lambda _: 0, dtype="float32", device=having(type=SURROGATE, index=0)),
        having(data_ptr=lambda _: 0, dtype=property(raising_unprintably)),
        having(__dlpack__=lambda *_, **__: 0, __dlpack_device__=lambda _: (1, 0)),
        having(collections.abc.Sequence, __len__=lambda _: 2, __getitem__=raising),
    ]


def test_odd_arguments_raise_or_run():
    """Once for each type of parameter, as the types are what the readers differ by."""
    tried = set()
    for case, call in every_call("cpu").items():
        name = case.partition("/")[0]
        types = {each.name: each.type for overload in overloads_of(name) for each in overload}
        for key in [*call, "stream", "implementation_index", "workspace", SURROGATE]:
            if types.get(key, key) in tried:
                continue
            tried.add(types.get(key, key))
            for oddity in oddities():
                with contextlib.suppress(TypeError, ValueError, NotImplementedError):
                    getattr(ops, name)(**call | {key: oddity})
    assert {"Tensor[]", "int[]", "ScalarType", "Scalar", "str", "bool", "uint64"} <= tried


def test_lists_that_change_while_they_are_read():
    x = np.ones((1, 1, 4), np.float32)
    for call_number in range(1, 4):
        calls, items = iter(range(1, 9)), []

        def index(_, calls=calls, items=items, call_number=call_number):
            if next(calls) == call_number:
                items.clear()
                gc.collect()
            return 0

        items += [having(__index__=index), *(np.int64(1) for _ in range(10**5))]
        with contextlib.suppress(TypeError, ValueError):
            ops.conv1d(x, x, padding=items)

    # Reading `dim` drops the last references to tensors that are read already.
    tensors, calls = [np.ones(10**6, np.float32) for _ in range(2)], iter([False, True])
    dim = having(__index__=lambda _: (next(calls) and tensors.clear()) or 0)
    assert ops.cat(tensors, dim).sum() == 2e6
    assert not tensors


def test_text_that_cannot_be_encoded_is_named():
    x = np.ones(2, np.float32)
    with pytest.raises(TypeError, match=r"softmax: `dtype`: unknown dtype \\udc80"):
        ops.softmax(x, 0, SURROGATE)
    with pytest.raises(TypeError, match=r"gelu: `approximate`: .* can't encode"):
        ops.gelu(x, SURROGATE)
    with pytest.raises(TypeError, match=r"gelu: has no parameter `\\udc80`"):
        ops.gelu(x, **{SURROGATE: 0})


def test_an_interrupt_gets_through():
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ops.softmax(np.ones(2), having(__index__=interrupt))
