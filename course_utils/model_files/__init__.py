"""One safetensors file for a model: its weights, its card, and its output on a probe input."""

from course_utils.model_files.card import Card, describe_architecture
from course_utils.model_files.storage import HEADER_KEY, load_model, save_model

__all__ = ["HEADER_KEY", "Card", "describe_architecture", "load_model", "save_model"]
