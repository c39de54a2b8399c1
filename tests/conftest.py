import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from course_utils.compilation import configure_devices, reduce_compiler_effort

os.environ["COURSE_OFFLINE"] = "1"
configure_devices()
reduce_compiler_effort()

settings.register_profile(
    "course",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("course")


@pytest.fixture(scope="session")
def reference():
    """The directory of reference data, which may not be redistributed."""
    directory = Path(os.environ.get("COURSE_DATA", ""))
    if not (directory / "captcha_images_v2").is_dir():
        pytest.skip("COURSE_DATA does not name a directory with the reference data")
    return directory
