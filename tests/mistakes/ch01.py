MISTAKES = {
    "veto_neuron": [("-2.0", "-1.0"), ("-0.5", "-1.5"), ("-0.5", "0.5")],
    "numerical_gradient": [
        ("(2 * epsilon)", "epsilon"),
        ("np.eye(len(point))", "np.ones((len(point), len(point)))"),
        (
            "function(point + offset) - function(point - offset)",
            "2 * (function(point + offset) - function(point))",
        ),
    ],
    "relu_backward": [
        (" * (inputs @ weights > 0)", ""),
        ("inputs @ weights > 0", "d_outputs > 0"),
        ("(inputs @ weights > 0)", "np.maximum(inputs @ weights, 0)"),
        ("d_sums @ weights.T", "inputs.T @ d_sums"),
    ],
    "tree_length": [
        ("np.sqrt(sum(squares))", "sum(np.sqrt(squares))"),
        ("np.sqrt(sum(squares))", "sum(squares)"),
        ("np.sum(leaf**2)", "np.sum(leaf) ** 2"),
        ("jax.tree.leaves(tree)", "tree.values()"),
    ],
}
