MISTAKES = {
    "recall_at": [
        (">= min_precision", "> min_precision"),
        ("initial=0", ""),
        ("(match_mask, object_count)", "(match_mask, match_mask.sum())"),
        ("precision >= min_precision", "np.minimum.accumulate(precision) >= min_precision"),
    ],
    "zoom_boxes": [
        ("np.tile", "np.repeat"),
        ("boxes * factor - np.tile(corner, 2)", "(boxes - np.tile(corner, 2)) * factor"),
        (", 0, 64)", ", 0, None)"),
        (", 0, 64)", ", 0, 63)"),
    ],
    "make_consistent": [
        ("large + residual", "large - residual"),
        ("large + residual", "large + (1 / 16) * residual"),
        ("residual.repeat(4, axis=1).repeat(4, axis=2)", "np.tile(residual, (1, 4, 4, 1))"),
    ],
    "joined_gram": [
        ("/ (first_count + second_count)", ""),
        ("first_count * first + second_count * second", "4 * first + 4 * second"),
        ("first_count * first + second_count", "second_count * first + first_count"),
    ],
}
