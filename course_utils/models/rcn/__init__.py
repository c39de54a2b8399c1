"""The RCN classifier of chapter 13."""

from course_utils.models.rcn.classifier import classify, learn

__all__ = ["classify", "learn"]
