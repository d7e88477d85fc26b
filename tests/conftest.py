import sys

import pytest
from hypothesis import HealthCheck, settings

from support.targets import DEVICES, GPU, PLATFORM, needs_gpu

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("brief", settings.get_profile("seeded"), max_examples=6)
settings.load_profile("seeded")

# If they are installed, transformers calls these GPU kernels even for our references on the CPU.
sys.modules.update(fla=None, causal_conv1d=None)


def pytest_itemcollected(item):
    """So that `-k cuda` also selects the tests that only a GPU runs."""
    if needs_gpu.mark in item.iter_markers():
        item.extra_keyword_matches.add(GPU)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except ValueError as error:
        has_only_aten = PLATFORM in ("cambricon", "ascend")
        if has_only_aten and f"no implementation on {PLATFORM}" in str(error):
            pytest.skip(str(error))
        raise
    except NotImplementedError as error:
        if "this GPU has no float64" in str(error):
            pytest.skip(str(error))
        raise


@pytest.fixture(params=DEVICES, scope="session")
def device(request):
    return request.param
