import pytest
from hypothesis import HealthCheck, settings

from support.targets import DEVICES, PLATFORM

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
