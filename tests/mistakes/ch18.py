MISTAKES = {
    "with_mirrors": [
        ("filters[:, ::-1]", "filters[::-1]"),
        ("filters[:, ::-1]", "filters[..., ::-1]"),
        ("filters[:, ::-1]", "-filters"),
        ("axis=-1", "axis=2"),
    ],
    "turn_proof": [
        ("range(4)", "range(3)"),
        ("range(4)", "(0, 2)"),
        (", axis=0", ""),
        ("np.mean", "np.sum"),
    ],
    "tile_numbers": [
        ("(row % k) * k + column % k", "(column % k) * k + row % k"),
        ("(row % k) * k + column % k", "(row // k) * k + column // k"),
        ("(row % k) * k + column % k", "(row * columns + column) % k**2"),
    ],
    "keeps_symmetry": [
        ("(input_size - window_size)", "input_size"),
        ("(input_size - window_size)", "(input_size - window_size + 1)"),
        ("% stride", "% 2"),
    ],
}
