"""The vLLM plug-in's switch. `make test-vllm` has the tests that need vLLM."""

import pytest

from infiniops.vllm.switch import PARTS, chosen_parts
from support.processes import run_python


@pytest.mark.parametrize("setting", ["", "0"])
def test_switched_off_it_imports_nothing(setting):
    code = """
        import sys
        from importlib.metadata import entry_points

        [plugin] = entry_points(group="vllm.general_plugins", name="infiniops")
        before = set(sys.modules)
        plugin.load()()
        print(*sorted(set(sys.modules) - before))
    """
    assert run_python(code, INFINI_OPS_VLLM=setting).stdout == "infiniops infiniops.vllm\n"


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("1", PARTS),
        ("all", PARTS),
        ("norms, attention", ["attention", "norms"]),
        ("all,-fusions", PARTS[:-1]),
        ("-attention,-fusions", PARTS[1:-1]),
        ("-all,fp8", ["fp8"]),
    ],
)
def test_parts(setting, expected):
    assert chosen_parts(setting) == list(expected)


@pytest.mark.parametrize(("setting", "word"), [("all,-smpler", "smpler"), ("on", "on"), ("1,", "")])
def test_a_mistake_is_named(setting, word):
    with pytest.raises(ValueError, match=f"INFINI_OPS_VLLM={setting}: '{word}' is not a part"):
        chosen_parts(setting)
