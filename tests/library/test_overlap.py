"""The overlap checks against a count of every address."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from infini import ops

strides = st.tuples(*[st.integers(-12, 12)] * 3)


def view(buffer, shape, steps, start):
    return np.lib.stride_tricks.as_strided(buffer[start:], shape, [4 * step for step in steps])


@settings(max_examples=500)
@given(st.tuples(*[st.integers(1, 4)] * 3), strides, strides, st.integers(-30, 30))
def test_exactly_the_overlapping_copies_are_refused(shape, read_steps, write_steps, gap):
    memory = np.arange(400, dtype=np.int32)
    source, out = view(memory, shape, read_steps, 200), view(memory, shape, write_steps, 200 + gap)
    read, written = source.copy(), out.copy()
    is_apart = np.array_equal(read, written) or not set(read.flat) & set(written.flat)
    if len(set(written.flat)) == written.size and is_apart:
        ops.copy(source, False, out)
        assert np.array_equal(out, read)
    else:
        with pytest.raises(ValueError, match="must not overlap"):
            ops.copy(source, False, out)
