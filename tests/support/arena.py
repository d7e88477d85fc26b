"""Tensors in random layouts, with guards round them."""

import math

import torch
from hypothesis import strategies as st

_GUARD = 16  # Elements before and after a tensor.
_POISON = 0xFF  # As a float, NaN.

sizes = st.sampled_from([1, 2, 3, 5, 8, 16])
widths = st.sampled_from([1, 3, 8, 17, 64, 100, 128, 520])


def shapes(min_rank=1, max_rank=4):
    return st.integers(min_rank, max_rank).flatmap(
        lambda rank: st.tuples(*[sizes] * (rank - 1), *[widths] * min(rank, 1))
    )


class Arena:
    """Use it in a `with`: at the end, it checks that nothing but outputs has changed.

    If `tidy`, rows are dense and aligned, as the tuned kernels ask of all their tensors at once.
    """

    def __init__(self, data, device, tidy=False):
        self._tidy = tidy
        self.draw = data.draw
        self.device = device
        self.generator = torch.Generator().manual_seed(self.draw(st.integers(0, 1000)))
        self._watched = []

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        for buffer, before, view, written in self._watched if error is None else ():
            after = buffer.to("cpu", copy=True)
            if written:
                _like(view, after).copy_(_like(view, before))
            assert torch.equal(after, before), "memory outside the outputs has changed"

    def choice(self, *options):
        return self.draw(st.sampled_from(options))

    def integer(self, low, high):
        return self.draw(st.integers(low, high))

    def flag(self):
        return self.draw(st.booleans())

    def values(self, shape, dtype):
        if dtype.is_floating_point:
            return torch.randn(shape, generator=self.generator, dtype=torch.float64).to(dtype)
        high = 2 if dtype == torch.bool else 100
        low = -high if dtype.is_signed else 0
        return torch.randint(low, high, shape, generator=self.generator).to(dtype)

    def indices(self, shape, end, dtype=torch.int64):
        return torch.randint(end, shape, generator=self.generator).to(dtype)

    def permutation(self, count):
        return torch.randperm(count, generator=self.generator)

    def random(self, shape, dtype, **options):
        return self.place(self.values(shape, dtype), **options)

    def output(self, shape, dtype, **options):
        poison = torch.full([math.prod(shape) * dtype.itemsize], _POISON, dtype=torch.uint8)
        return self.place(poison.view(dtype).view(shape), written=True, **options)

    def place(self, values, *, written=False, dense_rows=False, contiguous=False, aligned=False):
        layouts = ["plain"] if aligned else ["plain", "shifted"]
        layouts += [] if contiguous else ["padded", "odd", "permuted"]
        layouts += [] if contiguous or dense_rows else ["stepped"]
        if self._tidy:
            layouts = [each for each in layouts if each in ("plain", "padded")]
        layout = self.choice(*layouts)
        order = list(range(values.ndim))
        if layout == "permuted":
            fixed = order[-1:] if dense_rows else []
            order = self.draw(st.permutations([dim for dim in order if dim not in fixed])) + fixed
        strides = [0] * values.ndim
        extent = 2 if layout == "stepped" else 1
        for dim in reversed(order):
            strides[dim] = extent
            extent = extent * values.shape[dim] + {"padded": 8, "odd": 1}.get(layout, 0)

        size = (extent + 2 * _GUARD + 1) * values.itemsize
        before = torch.full([size], _POISON, dtype=torch.uint8)
        geometry = values.shape, strides, _GUARD + (layout == "shifted")
        before.view(values.dtype).as_strided(*geometry).copy_(values)
        buffer = before.to(self.device, copy=True)
        view = buffer.view(values.dtype).as_strided(*geometry)
        self._watched.append((buffer, before, view, written))
        return view


def _like(view, buffer):
    bits = getattr(torch, f"int{8 * view.itemsize}")
    return buffer.view(bits).as_strided(view.shape, view.stride(), view.storage_offset())
