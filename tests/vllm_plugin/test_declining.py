"""Where the plug-in cannot serve, it says so and changes nothing."""

import pytest

from support.processes import run_python

LOAD = """
    import sys, vllm, vllm.plugins
    {change}
    vllm.plugins.load_general_plugins()
    print(*sorted(name for name in sys.modules if name.startswith("infiniops.vllm.")))
"""


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("vllm.__version__ = '0.25.1'", "it supports vLLM 0.24 and 0.36, and this is 0.25.1"),
        ("vllm.envs.VLLM_BATCH_INVARIANT = True", "VLLM_BATCH_INVARIANT is set"),
        (
            "import infini.ops; infini.ops._core.platforms = lambda: ['nvidia']",
            "it was built without the platform cpu",
        ),
    ],
    ids=["version", "invariance", "build"],
)
def test_declining(change, reason):
    process = run_python(LOAD.format(change=change), INFINI_OPS_VLLM="1")
    assert f"InfiniOps is not in use: {reason}" in process.stdout + process.stderr
    assert process.stdout.splitlines()[-1] == "infiniops.vllm.plugin infiniops.vllm.switch"
