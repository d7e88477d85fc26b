"""Comparing results with float64 references."""

import torch

# One unit in the last place for the half types; for the others, room for a short computation.
_RELATIVE = {
    torch.float64: 1e-13,
    torch.float32: 2e-6,
    torch.float16: 2**-10,
    torch.bfloat16: 2**-7,
}


def exact(tensor):
    return tensor.detach().to("cpu", torch.float64, copy=True)


def assert_rounded(actual, reference, *, absolute=1e-6):
    """`absolute` allows for cancellation in sums that were taken in float32."""
    tolerance = _RELATIVE[actual.dtype]
    if actual.dtype == torch.float64:
        absolute = 1e-13
    torch.testing.assert_close(exact(actual), reference, rtol=tolerance, atol=absolute)


def assert_identical(actual, expected):
    assert actual.dtype == expected.dtype
    if actual.dtype.is_floating_point:
        actual, expected = exact(actual), exact(expected)
        torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)
    else:
        assert actual.tolist() == expected.tolist()
