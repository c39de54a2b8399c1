MISTAKES = {
    "potts_score": [
        ("own + in_rows + in_columns", "own + in_rows"),
        ("own + in_rows + in_columns", "own + 2 * (in_rows + in_columns)"),
        ("labels[1:] == labels[:-1]", "labels[1:] != labels[:-1]"),
        ("np.take_along_axis(field, labels[None], axis=0)", "field.max(axis=0)"),
    ],
    "chance_all_gone": [
        ("(1 - 0.5**step_count) ** blob_count", "1 - 0.5 ** (step_count * blob_count)"),
        ("(1 - 0.5**step_count) ** blob_count", "1 - (1 - 0.5**blob_count) ** step_count"),
    ],
    "crossed_bonds": [
        ("patch > 0", "np.sign(patch)"),
        (" + (left[1:] != left[:-1]).sum()", ""),
    ],
    "count_appearances": [
        ("all(labels", "any(labels"),
        ("(colour_count,) * region_count", "(region_count,) * colour_count"),
        (
            "sum(all(labels[a] != labels[b] for a, b in touching) for labels in colourings)",
            "colour_count ** (region_count - len(touching)) * (colour_count - 1) ** len(touching)",
        ),
    ],
}
