"""The RCN generator of chapter 11."""

from course_utils.models.shapes.generator import learn_shapes, sample_scene

__all__ = ["learn_shapes", "sample_scene"]
