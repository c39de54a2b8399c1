"""Pairwise models and belief propagation.

Generated from notebooks/10_graphical_models.ipynb; edit that.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

type Link = tuple[int, int]


class PairwiseModel(NamedTuple):
    """Variables 0, 1, 2, ..., with a log-potential for each one and for each linked pair."""

    unary: np.ndarray  # (variables, states)
    pairwise: dict[Link, np.ndarray]  # (a, b) -> (states of a, states of b)


def score_assignment(model: PairwiseModel, assignment: np.ndarray) -> np.ndarray:
    """Sum the log-potentials of `assignment`: (..., variables) -> (...)."""
    total = sum(potential[assignment[..., a]] for a, potential in enumerate(model.unary))
    for (a, b), potential in model.pairwise.items():
        total = total + potential[assignment[..., a], assignment[..., b]]
    return np.asarray(total)


def enumerate_assignments(model: PairwiseModel) -> np.ndarray:
    """List every assignment of `model`: (states ** variables, variables)."""
    variable_count, state_count = model.unary.shape
    if state_count**variable_count > 2**20:
        raise ValueError(f"{state_count}^{variable_count} assignments exceed the limit of 2^20")
    return np.indices((state_count,) * variable_count).reshape(variable_count, -1).T


def compute_exact_marginals(model: PairwiseModel) -> np.ndarray:
    """The probability of each state of each variable, by enumeration: (variables, states)."""
    assignments = enumerate_assignments(model)
    probability = softmax(score_assignment(model, assignments))
    return np.array([np.bincount(column, probability) for column in assignments.T])


type MessageFn = Callable[[np.ndarray, np.ndarray], np.ndarray]  # scores, potential -> message


type Messages = list[dict[int, np.ndarray]]  # indexed by [receiver][sender]


def initialize_messages(model: PairwiseModel) -> Messages:
    """A message of zeros, which favours no state, in both directions of every link."""
    incoming_messages: Messages = [{} for _ in model.unary]
    for a, b in model.pairwise:
        incoming_messages[a][b] = incoming_messages[b][a] = np.zeros(model.unary.shape[1:])
    return incoming_messages


def get_pairwise_potential(model: PairwiseModel, sender: int, receiver: int) -> np.ndarray:
    """A link's log-potential, transposed if need be so that its rows are `sender`'s states."""
    if (sender, receiver) in model.pairwise:
        return model.pairwise[sender, receiver]
    return np.transpose(model.pairwise[receiver, sender])


def compute_message(
    model: PairwiseModel,
    incoming_messages: Messages,
    sender: int,
    receiver: int,
    message_fn: MessageFn,
) -> np.ndarray:
    """Send across one link all of `sender`'s evidence, except what came from `receiver`."""
    others = [m for source, m in incoming_messages[sender].items() if source != receiver]
    potential = get_pairwise_potential(model, sender, receiver)
    return message_fn(model.unary[sender] + sum(others), potential)


def compute_beliefs(model: PairwiseModel, incoming_messages: Messages) -> np.ndarray:
    """Each variable's own scores plus every message that it received: (variables, states)."""
    return np.array([u + sum(m.values()) for u, m in zip(model.unary, incoming_messages)])


def list_outward_links(model: PairwiseModel) -> list[Link]:
    """(parent, child) pairs that reach every variable from variable 0, nearest first."""
    neighbours = initialize_messages(model)
    reached = [0]
    links = []
    for parent in reached:  # `reached` is also the search's queue, and grows during the loop.
        children = [child for child in neighbours[parent] if child not in reached]
        reached += children
        links += [(parent, child) for child in children]
    if len(reached) < len(model.unary):
        raise ValueError(f"{len(model.unary) - len(reached)} variables have no path to variable 0")
    return links


def run_tree_propagation(model: PairwiseModel, message_fn: MessageFn) -> Messages:
    """Send messages from the leaves in to variable 0, and out again. Exact on a tree."""
    outward = list_outward_links(model)
    if len(outward) < len(model.pairwise):
        raise ValueError("`model.pairwise` has a loop; tree propagation needs a tree")
    inward = [(child, parent) for parent, child in reversed(outward)]
    incoming_messages = initialize_messages(model)
    for sender, receiver in inward + outward:
        message = compute_message(model, incoming_messages, sender, receiver, message_fn)
        incoming_messages[receiver][sender] = message
    return incoming_messages


def compute_max_product_message(scores: np.ndarray, potential: np.ndarray) -> np.ndarray:
    """For each state of the receiver, keep the best of the sender's states."""
    return np.max(scores[:, None] + potential, axis=0)


def decode_assignment(
    model: PairwiseModel,
    incoming_messages: Messages,
    message_fn: MessageFn = compute_max_product_message,
) -> np.ndarray:
    """Fix one variable at a time at its best state, given those already fixed: (variables,)."""
    incoming_messages = [dict(received) for received in incoming_messages]
    assignment = np.zeros(len(model.unary), int)
    for a in [0] + [child for _, child in list_outward_links(model)]:
        assignment[a] = np.argmax(model.unary[a] + sum(incoming_messages[a].values()))
        clamped = np.full(model.unary[a].shape, -np.inf)
        clamped.flat[assignment[a]] = 0
        for b in incoming_messages[a]:
            incoming_messages[b][a] = message_fn(clamped, get_pairwise_potential(model, a, b))
    return assignment


def run_loopy_propagation(
    model: PairwiseModel, message_fn: MessageFn, iteration_count: int
) -> Messages:
    """Pass messages in and out along every link `iteration_count` times. Approximate with loops."""
    order = [0] + [child for _, child in list_outward_links(model)]
    incoming_messages = initialize_messages(model)
    rank = {variable: index for index, variable in enumerate(order)}
    outward = [(a, b) for a in order for b in incoming_messages[a] if rank[b] > rank[a]]
    inward = [(b, a) for a, b in reversed(outward)]
    for sender, receiver in (inward + outward) * iteration_count:
        message = compute_message(model, incoming_messages, sender, receiver, message_fn)
        incoming_messages[receiver][sender] = message - message.max()  # Normalise, or they diverge.
    return incoming_messages
