"""The graphical models of chapter 10."""

__all__ = ["belief_propagation", "potts"]
