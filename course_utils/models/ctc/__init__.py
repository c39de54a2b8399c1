"""The CTC loss: chapter 06 derives it, and chapter 23 makes it fast."""

from course_utils.models.ctc.fast import ctc_loss
from course_utils.models.ctc.reference import BLANK, reference_ctc_loss

__all__ = ["BLANK", "ctc_loss", "reference_ctc_loss"]
