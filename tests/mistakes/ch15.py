MISTAKES = {
    "energy": [
        ("np.sqrt(first**2 + second**2)", "first**2 + second**2"),
        ("np.sqrt(first**2 + second**2)", "abs(first) + abs(second)"),
        ("patches * weights", "abs(patches * weights)"),
    ],
    "pixels_needed": [
        ("threshold**2", "threshold"),
        ("int(pixel_count * threshold**2) + 1", "int(np.ceil(pixel_count * threshold**2))"),
        (") + 1", ")"),
    ],
    "most_used": [
        ("-norms", "norms"),
        ("axis=1", "axis=0"),
        ("np.linalg.norm(weights", "np.sum(weights"),
        ("np.linalg.norm(weights", "np.sum(abs(weights)"),
    ],
    "optimism": [
        ("-first", "first"),
        ("-first", "-second"),
        ("second[indices]", "np.sort(second)[-count:]"),
        ("second[indices]", "second"),
    ],
}
