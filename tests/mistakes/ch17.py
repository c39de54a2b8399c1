MISTAKES = {
    "code_size": [
        ("np.sort(variances)", "variances"),
        ("np.sort(variances)", "np.sort(variances)[::-1]"),
        ("np.cumsum(", "("),
        ("> max_error", ">= max_error"),
    ],
    "weight_change": [
        (" - compute_correlations(negative_samples)", ""),
        (
            "compute_correlations(data) - compute_correlations(negative_samples)",
            "compute_correlations(negative_samples) - compute_correlations(data)",
        ),
        ("len(visible)", "len(data)"),
        ("jax.nn.sigmoid(", "("),
    ],
    "rival_chances": [
        ("inputs + top_down_score])", "inputs]) + top_down_score"),
        ("[[0],", "[[-np.inf],"),
        ("softmax(scores)", "(np.exp(scores) / np.exp(scores).sum())"),
    ],
    "turn_between": [
        ("before, steps", "before, -steps"),
        (", axis=0", ""),
        ("/ len(before)", "/ 16"),
        ("np.argmax", "np.argmin"),
    ],
}
