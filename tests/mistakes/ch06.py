MISTAKES = {
    "min_frames": [
        ("len(label) + doubles", "len(label)"),
        ("len(label) + doubles", "2 * len(label) - len(set(label))"),
        ("len(label) + doubles", "len(label) + (doubles > 0)"),
    ],
    "best_path_probability": [
        (".max(axis=0)", ".sum(axis=0)"),
        (".max(axis=0)", ".max(axis=1)"),
        ("best[-2:].max()", "best[-2:].sum()"),
        ("best[-2:].max()", "best[-1]"),
        ("best[-2:].max()", "best.max()"),
        ("best[:2] = emissions[0, :2]", "best[0] = emissions[0, 0]"),
    ],
    "log_add": [
        ("high + math.log(1 + math.exp(low - high))", "math.log(math.exp(a) + math.exp(b))"),
        ("max(a, b), min(a, b)", "a, b"),
        ("high == -math.inf", "False"),
        ("high + math.log(1 + math.exp(low - high))", "high"),
    ],
    "character_starts": [
        (" and symbol != previous[n]", ""),
        ("symbol != BLANK and ", ""),
        ("previous[n]", "path[n - 1]"),
    ],
}
