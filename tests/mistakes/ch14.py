MISTAKES = {
    "spare_reach": [
        ("stride // 2", "stride"),
        ("stride // 2", "stride / 2"),
        ("stride // 2", "(stride - 1) // 2"),
    ],
    "overcount": [
        ("masks[:-1] & masks[1:]", "masks[:-1] | masks[1:]"),
        ("masks.any(axis=0)", "masks.all(axis=0)"),
        (" - np.sum(masks[:-1] & masks[1:])", ""),
    ],
    "best_of_length": [
        ("range(length - 1)", "range(length)"),
        ("compute_max_product_message(best, pair_scores)", "best + pair_scores.max(axis=0)"),
        (
            "unary + compute_max_product_message(best, pair_scores)",
            "compute_max_product_message(best, pair_scores)",
        ),
    ],
    "unexplained": [
        ("ink[~covered].sum()", "ink[covered].sum()"),
        ("ink[~covered].sum()", "(ink[~covered] > 0).sum()"),
        ("masks.any(axis=0)", "masks.all(axis=0)"),
        ("else 0.0", "else 1.0"),
    ],
}
