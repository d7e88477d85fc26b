"""The stub, signatures, pickles and help."""

import copy
import doctest
import inspect
import pickle
import pydoc
import random
import re
import sys

import numpy as np
import pytest

from infini import ops
from infini.ops import _core
from support.builds import run
from support.calls import HAND_WRITTEN, every_call
from support.spellings import PRELUDE, arguments_of, spellings

FUNCTIONS = [getattr(ops, name) for name in ops.__all__ if name.islower()]
FROM_ATEN = ["clamp", "histogram", "index", "nll_loss", "random", "sort", "sub", "tensordot"]


def fits(function, values, keywords):
    try:
        function(*values, **keywords)
    except TypeError as error:
        return "no overload fits" not in str(error) and "unexpected keyword" not in str(error)
    return True


def test_mypy_accepts_exactly_the_calls_that_fit(tmp_path):
    namespace, rng, lines = {}, random.Random(0), {}
    exec(PRELUDE, namespace)
    classes = {function.__name__: name for name, function, *_ in _core.operators()}
    for name in HAND_WRITTEN + [each for each in FROM_ATEN if hasattr(ops, each)]:
        class_name = classes[name]
        for spelling in spellings(name, rng, 10):
            if "dtype" in inspect.signature(getattr(ops, name)).parameters and "'" in spelling:
                continue  # Only its value tells whether a str names a dtype.
            arguments = arguments_of(spelling, namespace)
            lines[f"ops.{name}({spelling})"] = fits(_core.resolver(name), *arguments)
            if "=" not in spelling:
                lines[f"ops.{class_name}({spelling})"] = fits(getattr(ops, class_name), *arguments)
    lines |= {
        "ops.add(t, t, np.float32(2), implementation_index=np.int64(0))": True,
        "ops.argmax(np.ones(2), np.int32(0), np.True_)": True,
        "ops.conv2d(t, t, stride=range(1, 3), padding=(1, 1))": True,
        "ops.conv2d(t, t, stride=2, padding=np.int64(1))": True,
        "ops.RmsNorm(t, t, out=t, stream=0)(t, weight=t, out=t)": True,
        "ops.softmax(t, 0, np.dtype('float32'))": True,
        "ops.softmax(t, 0, np.ones(2))": False,
        "ops.softmax(t, 0, 32)": False,
        "ops.softmax(t, np.float32(0))": False,
    }
    head = f"import numpy as np\nfrom infini import ops\n{PRELUDE}"
    (tmp_path / "calls.py").write_text(head + "\n".join(lines))
    report = run(sys.executable, "-m", "mypy", "calls.py", cwd=tmp_path, check=False).stdout
    refused = {int(each) for each in re.findall(r"^calls.py:(\d+): error", report, re.M)}
    numbered = enumerate(lines.items(), head.count("\n") + 1)
    assert [each for number, each in numbered if each[1] == (number in refused)] == []
    assert 200 < len(refused) < len(lines) - 200


def test_signatures():
    signature = inspect.signature(ops.rms_norm)
    assert list(signature.parameters) == [
        *("input", "weight", "eps", "weight_offset", "out"),
        *("stream", "implementation_index", "workspace"),
    ]
    assert signature.parameters["eps"].default == 1e-6
    assert signature.parameters["weight"].default is inspect.Parameter.empty
    assert signature.parameters["stream"].kind is inspect.Parameter.KEYWORD_ONLY
    for case, call in every_call("cpu").items():
        inspect.signature(getattr(ops, case.partition("/")[0])).bind(**call, stream=0)


def test_operators_pickle():
    for name in ops.__all__:
        member = getattr(ops, name)
        assert pickle.loads(pickle.dumps(member)) is copy.deepcopy(member) is member
    x, out = np.ones(2, np.float32), np.zeros(2, np.float32)
    pickle.loads(pickle.dumps(ops.Add(x, x, out)))(x, x, out)
    assert out.tolist() == [2, 2]


def test_help_wraps():
    for function in FUNCTIONS:
        lines = pydoc.plain(pydoc.render_doc(function)).splitlines()[1:]
        assert f"{function.__name__}(" in lines[1]
        assert max(map(len, lines)) <= 84, lines


EXAMPLES = [each for each in FUNCTIONS if ">>>" in each.__doc__]


def test_the_main_operators_have_examples():
    main = {ops.add, ops.linear, ops.rms_norm, ops.rotary_embedding, ops.flash_attn_with_kvcache}
    assert main <= set(EXAMPLES)


@pytest.mark.parametrize("function", EXAMPLES, ids=lambda function: function.__name__)
def test_examples_run(function):
    example = doctest.DocTestParser().get_doctest(
        function.__doc__, {"np": np, "ops": ops}, function.__name__, None, 0
    )
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


def test_the_thread_counts_functions_are_like_the_others():
    for function, parameters in [(ops.get_num_threads, []), (ops.set_num_threads, ["count"])]:
        assert pickle.loads(pickle.dumps(function)) is function
        assert list(inspect.signature(function).parameters) == parameters
