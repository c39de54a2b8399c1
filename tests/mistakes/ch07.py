MISTAKES = {
    "expected_exact": [
        ("np.mean([accuracy**length for length in lengths])", "accuracy ** np.mean(lengths)"),
        ("accuracy**length", "1 - (1 - accuracy) * length"),
        ("np.mean", "np.prod"),
    ],
    "ink_runs": [
        ("np.pad(ink_mask.astype(int), 1)", "ink_mask.astype(int)"),
        ("astype(int), 1)", "astype(int), (1, 0))"),
        ("np.flatnonzero(changes == -1)", "np.flatnonzero(changes == -1) - 1"),
        ("ink_mask.astype(int)", "ink_mask"),
    ],
    "blind_loss": [
        ("np.log(len(lengths)) + ", ""),
        ("np.log(alphabet_size)", "np.log2(alphabet_size)"),
        ("np.log(alphabet_size)", "np.log(alphabet_size + 1)"),
        ("np.mean(lengths)", "max(lengths)"),
    ],
    "answer_if_sure": [
        (">=", ">"),
        ("correct_mask[accepted].mean()", "(correct_mask & accepted).mean()"),
        ("else 1.0", "else 0.0"),
        ("accepted.mean(),", "accepted.sum(),"),
    ],
}
