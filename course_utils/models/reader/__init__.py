"""The CTC line reader of chapters 07 and 08."""

from course_utils.models.reader.network import Reader

__all__ = ["Reader"]
