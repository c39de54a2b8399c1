MISTAKES = {
    "leaked": [
        ("set(zip(groups, splits))", "zip(groups, splits)"),
        ("count > 1", "count > 2"),
        ("count > 1", "count == 2"),
    ],
    "score_by": [
        ("np.mean(marks)", "sum(marks) / len(is_correct)"),
        ("len(marks)", "sum(marks)"),
        ("in by_key.items()", "in by_key.items() if any(marks)"),
    ],
    "paired_gain": [
        ("ddof=1", "ddof=0"),
        (" / np.sqrt(len(gains))", ""),
        ("first - second", "abs(first - second)"),
        ("gains.std(ddof=1)", "np.hypot(first.std(ddof=1), second.std(ddof=1))"),
    ],
}
