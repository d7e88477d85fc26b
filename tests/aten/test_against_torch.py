"""Every ATen function that is exposed, against torch's own result."""

import contextlib
import itertools
from pathlib import Path

import pytest
import torch
import yaml
from torch.utils._pytree import tree_leaves

from infini import ops
from support.aliasing import accepted_aliases
from support.aten_inputs import GPU_ONLY, NEVER_CALLED, written_samples
from support.aten_samples import copied, is_plain, overheard
from support.targets import needs_aten

pytestmark = [needs_aten, pytest.mark.filterwarnings("ignore::UserWarning")]

SCHEMAS = Path(__file__).parents[2] / "schema"
FUNCTIONS = [line.partition("(")[0] for line in yaml.safe_load((SCHEMAS / "aten.yaml").read_text())]
ON_A_COPY = yaml.safe_load((SCHEMAS / "aten_deviations.yaml").read_text())["on_a_copy"]
CALLS_PER_FUNCTION = 6
# For functions that have only an out form.
FUNCTIONAL = {
    "_slow_conv2d_backward": lambda *args: torch.ops.aten._slow_conv2d_backward(*args, [True] * 3),
    "adaptive_avg_pool3d_backward": torch.ops.aten._adaptive_avg_pool3d_backward,
}


def base_of(function):
    return function.partition(".")[0].rstrip("_")


def our_operator(function):
    base = base_of(function)
    return getattr(ops, f"internal{base}" if base.startswith("_") else base, None)


def coerced(parameter, sample):
    """A sample serves sibling overloads too: a tensor stands for a number, and a number for one."""
    value = sample.get(parameter.name, parameter.default_value)
    kind = str(parameter.real_type).removeprefix("Optional[").lower()
    if parameter.name not in sample and not parameter.has_default_value():
        raise LookupError
    if isinstance(value, torch.Tensor) and kind.startswith(("number", "float")):
        return value.flatten()[0].item()
    if isinstance(value, int | float) and kind.startswith("tensor"):
        return torch.tensor(value)
    return value


def cases(function, device):
    """Pairs of arguments, and the tensors that torch writes given them."""
    name, _, overload = function.partition(".")
    packet = getattr(torch.ops.aten, name)
    parameters = getattr(packet, overload)._schema.arguments
    inputs = [each for each in parameters if not each.is_out and each.name != "generator"]
    outputs = [each.name for each in parameters if each.is_out]
    base = base_of(function)
    heard = overheard(frozenset(map(base_of, FUNCTIONS)))
    for sample in [*written_samples(base), *heard[base]]:
        given = {name for name, value in sample.items() if isinstance(value, torch.Tensor)}
        if not given <= {each.name for each in inputs}:
            continue
        try:
            arguments = copied({each.name: coerced(each, sample) for each in inputs}, device)
            theirs = copied(arguments, device)
            positional = [theirs[each.name] for each in inputs if not each.kwarg_only]
            keywords = {each.name: theirs[each.name] for each in inputs if each.kwarg_only}
            torch.manual_seed(0)
            results = tree_leaves(FUNCTIONAL.get(base, packet)(*positional, **keywords))
        except (LookupError, RuntimeError, ValueError):
            continue  # The sample is no input for this overload.
        if len(results) == max(len(outputs), 1) and all(
            each is not None and is_plain(each) for each in results
        ):
            names = outputs or (["out"] if function in ON_A_COPY else [])
            yield (
                arguments,
                # A factory such as `linspace` gives its result on the CPU.
                {name: each.to(device) for name, each in zip(names, results, strict=False)},
                arguments if function in ON_A_COPY else theirs,
            )


def call(function, arguments):
    torch.manual_seed(0)
    named = {"input" if name == "self" else name: value for name, value in arguments.items()}
    assert our_operator(function)(**named, implementation_index=8) is None


def some_cases(function, device):
    found = list(itertools.islice(cases(function, device), CALLS_PER_FUNCTION))
    if not found and (device != "cpu" or function in GPU_ONLY):
        pytest.skip("torch does not run the samples on this device")
    assert found, "no sample fits"
    return found


def filled(like, shape=None):
    return torch.ones(like.shape if shape is None else shape, dtype=like.dtype, device=like.device)


CALLED = [
    each
    for each in FUNCTIONS
    if base_of(each) not in NEVER_CALLED and torch._C._dispatch_has_kernel(f"aten::{each}")
]


@pytest.mark.parametrize("function", CALLED)
def test_results(function, device):
    found = some_cases(function, device)
    for number, (arguments, expected, inputs_after) in enumerate(found):
        inputs_after = copied(inputs_after, device)
        # Every other call writes into strided outputs.
        outputs = {
            name: filled(each, [*each.shape, 2])[..., 0] if number % 2 else filled(each)
            for name, each in expected.items()
        }
        call(function, arguments | outputs)
        torch.testing.assert_close(outputs, expected, equal_nan=True)
        for name, value in arguments.items():
            if isinstance(value, torch.Tensor):
                torch.testing.assert_close(value, inputs_after[name], equal_nan=True)


@pytest.mark.parametrize(
    "function", [each for each in CALLED if "_." not in each or each in ON_A_COPY]
)
def test_an_output_of_the_wrong_shape_raises_and_nothing_is_written(function, device):
    arguments, expected, _ = max(
        some_cases(function, device),
        key=lambda case: min(each.numel() for each in case[1].values()),
    )
    # An empty result is one that this device has no use for.
    used = [name for name, each in expected.items() if each.numel() > 0]
    for wrong, change in itertools.product(used, (1, -1)):
        shape = list(expected[wrong].shape) or [2]
        shape[-1] = abs(shape[-1] + change)
        if arguments.get("reduction") and shape == list(arguments["self"].shape):
            continue  # A loss may have that shape too.
        outputs = {
            name: filled(each, shape if name == wrong else None) for name, each in expected.items()
        }
        with pytest.raises(
            (ValueError, RuntimeError), match=f"^{our_operator(function).__name__}: "
        ):
            call(function, arguments | outputs)
        assert all((each == 1).all() for each in outputs.values())


GUARD = 1024
OTHER_DTYPES = (torch.uint8, torch.float16, torch.float32, torch.float64, torch.int64)


def guarded(like, dtype):
    """An output, and bytes of 1 that hold it, with room for wider elements after it."""
    memory = like.new_ones(2 * GUARD + 8 * like.numel(), dtype=torch.uint8)
    return memory[GUARD:][: like.numel() * dtype.itemsize].view(dtype).view(like.shape), memory


@pytest.mark.parametrize(
    "function", [each for each in CALLED if "_." not in each or each in ON_A_COPY]
)
def test_an_output_of_another_dtype_is_filled_within_bounds_or_left_alone(function, device):
    arguments, expected, _ = max(
        some_cases(function, device),
        key=lambda case: min(each.numel() for each in case[1].values()),
    )
    for changed, dtype in itertools.product(expected, OTHER_DTYPES):
        outputs = {
            name: guarded(each, dtype if name == changed else each.dtype)
            for name, each in expected.items()
        }
        with contextlib.suppress(TypeError, ValueError, RuntimeError):
            call(function, arguments | {name: out for name, (out, _) in outputs.items()})
            for out, memory in outputs.values():
                memory[GUARD:][: out.nbytes] = 1
        assert all((memory == 1).all() for _, memory in outputs.values()), (changed, dtype)


def written_inputs(function):
    name, _, overload = function.partition(".")
    parameters = getattr(getattr(torch.ops.aten, name), overload)._schema.arguments
    return [each.name for each in parameters if each.is_write and not each.is_out]


def size_of(case):
    return sum(each.numel() for each in case[0].values() if isinstance(each, torch.Tensor))


@pytest.mark.parametrize("function", CALLED)
def test_any_overlap_is_right(function, device):
    for arguments, expected, _ in sorted(some_cases(function, device), key=size_of)[-3:]:
        outputs = {name: filled(each) for name, each in expected.items()}
        given = arguments | outputs
        updated = [] if function in ON_A_COPY else written_inputs(function)
        written = [name for name in (*outputs, *updated) if given[name] is not None]
        # Two results cannot both be right in one place.
        accepted_aliases(lambda each: call(function, each), given, written, exempt=written)


def test_nearly_every_function_is_exposed():
    missing = [each for each in FUNCTIONS if our_operator(each) is None]
    assert len(missing) < 0.02 * len(FUNCTIONS), missing
