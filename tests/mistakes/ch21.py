MISTAKES = {
    "strongest_frequency": [
        ("np.abs(", "np.real("),
        (" * rate / len(samples)", ""),
        ("len(samples)", "len(magnitudes)"),
        ("len(samples)", "256"),
    ],
    "attend": [
        ("weights / weights.sum()", "weights"),
        ("np.exp(scores - scores.max())", "scores + 1"),
        ("weights / weights.sum() @ encodings", "encodings[scores.argmax()]"),
    ],
    "ticks_spent": [
        ("np.floor", "np.round"),
        ("np.floor", "np.ceil"),
        ("np.arange(digit_count)", "np.unique(np.floor(positions))[:digit_count]"),
    ],
}
