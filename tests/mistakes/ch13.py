MISTAKES = {
    "negative_edges": [
        ("np.where(edges == NO_EDGE, NO_EDGE, rotated)", "rotated"),
        ("ORIENTATIONS // 2", "ORIENTATIONS // 4"),
        (" % ORIENTATIONS", ""),
        ("(edges + ORIENTATIONS // 2)", "(-edges)"),
    ],
    "chain_hits": [
        ("2 * radius + 1", "radius + 1"),
        ("2 * radius + 1", "3"),
        ("2 * radius + 1", '2 * radius + 1, mode="wrap"'),
        ("ndimage.maximum_filter1d(belief, 2 * radius + 1)", "belief.max()"),
        ("evidence[1:]", "evidence"),
    ],
    "joint_score": [
        ("explained.any(axis=0)", "explained"),
        ("explained.any(axis=0)", "explained.all(axis=0)"),
        ("misses.sum()", "misses.max()"),
        ("miss_cost * ", ""),
    ],
    "shortlist_ceiling": [
        ("-scores", "scores"),
        ("template_labels[shortlists]", "shortlists"),
        ("matches.any(axis=1)", "matches"),
        ("matches.any(axis=1)", "matches.all(axis=1)"),
    ],
}
