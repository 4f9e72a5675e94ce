import functools
import gc
import os

import botocore.session
import pytest
import structlog
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support", "tests.histories", "tests.formats.upgrade")

from tests.support.world import World  # noqa: E402 - asserts are rewritten only if this comes after.

pytest_plugins = ["tests.support.iam"]

THOROUGH_FOLDERS = ("cluster", "histories", "install", "manual", "migrate")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # The sandbox makes many objects that live for one step.
# Otherwise each session parses the JSON of AWS's models again, which is most of its cost.
botocore.session.create_loader = functools.cache(botocore.session.create_loader)
structlog.configure(processors=[structlog.processors.KeyValueRenderer()])

# No test may reach AWS or a metadata service, whatever the developer's shell holds.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ |= {
    "AWS_ACCESS_KEY_ID": "fake",
    "AWS_SECRET_ACCESS_KEY": "fake",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
}


def pytest_itemcollected(item):
    if item.path.parent.name in THOROUGH_FOLDERS:
        item.add_marker(pytest.mark.thorough)


def pytest_collection_modifyitems(items):
    # A long test that came last would keep one worker busy while the others had nothing to do.
    items.sort(key=lambda item: item.path.name not in ("test_scale.py", "test_histories.py"))


@pytest.fixture
def world():
    world = World()
    yield world
    assert not world.cloud.writes("function"), "the function only reads AWS"
