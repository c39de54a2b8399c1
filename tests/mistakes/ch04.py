MISTAKES = {
    "block_summary": [
        ("kernel_size**2 * channels + 1", "kernel_size**2 * channels"),
        ("kernel_size**2 * channels + 1", "kernel_size**2 + 1"),
        ("(height - kernel_size + 1) // 2", "(height - kernel_size) // 2"),
        ("(width - kernel_size + 1) // 2", "(height - kernel_size + 1) // 2"),
        ("(height - kernel_size + 1) // 2", "(height - kernel_size + 2) // 2"),
    ],
    "precision_and_recall": [
        ("np.diag(confusion)", "np.trace(confusion)"),
        (
            "sum(axis=0), correct / confusion.sum(axis=1)",
            "sum(axis=1), correct / confusion.sum(axis=0)",
        ),
        ("sum(axis=1)", "sum()"),
    ],
    "dropout": [
        ("values / (1 - rate)", "values"),
        ("key, 1 - rate", "key, rate"),
        ("values.shape", "values.shape[-1:]"),
        ("bernoulli(key,", "bernoulli(jax.random.key(0),"),
    ],
    "merge_batch_norm": [
        ("np.sqrt(variance + 1e-5)", "variance"),
        (" + 1e-5", ""),
        ("(bias - mean) * gain", "bias - mean * gain"),
        ("(bias - mean) * gain + beta", "(bias - mean + beta) * gain"),
    ],
}
