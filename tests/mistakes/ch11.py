MISTAKES = {
    "chance_agreement": [
        ("one_axis**2", "one_axis"),
        ("pool_radius + 1", "pool_radius"),
        ("<= radius", "< radius"),
        ("one_axis**2", "min(1, (2 * radius + 1) / (2 * pool_radius + 1)) ** 2"),
    ],
    "can_finish": [
        ("<= limits", "< limits"),
        (".max()", ".sum()"),
        (".max()", "[0]"),
        ("return all(", "return any("),
        ("np.abs(np.subtract(fixed[a], fixed[b]))", "np.subtract(fixed[a], fixed[b])"),
        ("itertools.combinations(fixed, 2)", "itertools.pairwise(fixed)"),
    ],
    "mirror_channel": [
        ("-channel % 32", "(16 - channel) % 32"),
        ("-channel % 32", "(channel + 16) % 32"),
        ("32 + -channel % 16", "channel"),
        ("32 + -channel % 16", "80 - channel"),
    ],
    "greatest_lean": [
        ("np.min", "np.max"),
        ("np.abs(positions", "(positions"),
        ("0], 0] - positions[pairs[:, 1], 0]", "0], 1] - positions[pairs[:, 1], 1]"),
        ("np.min(radii[sloping] / heights[sloping])", "radii.min() / heights.max()"),
    ],
}
