MISTAKES = {
    "lowest_score": [
        ("pixels - epsilon", "pixels + epsilon"),
        ("np.sign(weights)", "weights"),
        (", 0, 1)", ", -9, 9)"),
    ],
    "project_to_ball": [
        ("np.maximum(norms, radius)", "norms"),
        ("axis=(1, 2, 3), ", ""),
        ("np.sqrt(", "("),
        (
            "perturbations * radius / np.maximum(norms, radius)",
            "perturbations.clip(-radius, radius)",
        ),
    ],
    "single_flips": [
        ("image < 0.5", "1 - image"),
        ("image < 0.5", "1"),
        ("image < 0.5, image", "image, image < 0.5"),
    ],
    "targeted_success": [
        (" & (labels != target)", ""),
        ("(before == labels) & ", ""),
        ("after[eligible] == target", "after[eligible] != labels[eligible]"),
        ("after[eligible] == target", "eligible & (after == target)"),
    ],
}
