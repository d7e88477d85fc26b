import pytest
from hypothesis import HealthCheck, settings

from support.targets import DEVICES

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


@pytest.fixture(params=DEVICES, scope="session")
def device(request):
    return request.param
