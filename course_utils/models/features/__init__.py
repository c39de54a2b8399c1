"""The feature extractors of chapters 15 to 17."""

__all__ = ["hmax", "neocognitron", "rbm", "slow_features", "stimuli"]
