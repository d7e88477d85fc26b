"""Tensors that offer nothing but `__dlpack__`."""

import ctypes

import numpy as np
import pytest

from infini import ops


class ManagedTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
        ("manager_and_deleter", ctypes.c_void_p * 2),
    )


class Exporter:
    def __init__(self, export):
        self._export = export

    def __dlpack__(self, **keywords):
        return self._export(**keywords)

    def __dlpack_device__(self):
        return 1, 0


def exported(tensor):
    prototype = ctypes.PYFUNCTYPE(
        ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
    )
    new_capsule = prototype(("PyCapsule_New", ctypes.pythonapi))
    return Exporter(lambda: new_capsule(ctypes.byref(tensor), b"dltensor", None))


@pytest.mark.parametrize("strides", [(ctypes.c_int64 * 2)(4, 1), None])
def test_byte_offset_and_null_strides(strides):
    values = np.arange(16, dtype=np.float32)
    shape = (ctypes.c_int64 * 2)(2, 4)
    tensor = ManagedTensor(values.ctypes.data, (1, 0), 2, (2, 32, 1, 0), shape, strides, 16)
    out = np.empty((2, 4), np.float32)
    ops.copy(exported(tensor), False, out)
    assert out.tolist() == [[4, 5, 6, 7], [8, 9, 10, 11]]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (dict(data=None, byte_offset=16), "null data pointer"),
        (dict(shape=None), "no shape"),
        (dict(ndim=-1), "no shape"),
        (dict(shape=(ctypes.c_int64 * 1)(-4)), "negative size"),
        (dict(byte_offset=2), "aligned"),
        (dict(device=(7, 0)), "device type 7"),
        (dict(dtype=(2, 32, 4, 0)), "unknown dtype"),
        (dict(dtype=(14, 8, 1, 0)), "ue8m0 scales as uint8"),
    ],
)
def test_a_malformed_description_is_refused(fields, cause):
    values, shape = np.ones(8, np.float32), (ctypes.c_int64 * 1)(4)
    plain = dict(data=values.ctypes.data, device=(1, 0), ndim=1, dtype=(2, 32, 1, 0), shape=shape)
    with pytest.raises((TypeError, ValueError), match=f"^copy: `src`.*{cause}"):
        ops.copy(exported(ManagedTensor(**plain | fields)), False, values[4:])


def test_a_copy_is_refused_as_an_output():
    x = np.ones(3)
    copying = Exporter(lambda **keywords: x.__dlpack__(copy=True, **keywords))
    with pytest.raises(ValueError, match="read-only"):
        ops.add(x, x, copying)


def test_the_read_only_flag():
    x, out = np.ones(3), np.zeros(3)
    x.flags.writeable = False
    ops.add(Exporter(x.__dlpack__), x, Exporter(out.__dlpack__))
    assert out.tolist() == [2] * 3
    with pytest.raises(ValueError, match="read-only"):
        ops.add(out, out, Exporter(x.__dlpack__))


def test_an_unknown_framework_cannot_allocate():
    x = Exporter(np.ones(3).__dlpack__)
    with pytest.raises(TypeError, match="not for Exporter; pass them in"):
        ops.add(x, x)
