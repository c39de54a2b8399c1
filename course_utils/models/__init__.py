"""The models, generated from the notebooks by `python -m tools.export`."""

from course_utils.compilation import configure_devices

configure_devices()
