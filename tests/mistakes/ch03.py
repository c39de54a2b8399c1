MISTAKES = {
    "speck_filter": [("= 1.0", "= 8.0"), ("-1.0", "0.0"), ("[1, 1]", "[2, 2]")],
    "pool_winners": [
        ("axis=(1, 3)", "axis=(0, 2)"),
        ("height // 2, 2, width // 2, 2", "2, height // 2, 2, width // 2"),
        (
            "windows == windows.max(axis=(1, 3), keepdims=True)",
            "np.isin(windows, windows.max((1, 3)))",
        ),
    ],
    "output_size": [
        ("2 * padding", "padding"),
        ("last_start // stride + 1", "last_start // stride"),
        ("last_start // stride + 1", "(last_start + 1) // stride"),
        ("//", "/"),
    ],
    "receptive_field": [
        ("(kernel_size - 1) * spacing", "kernel_size - 1"),
        ("(kernel_size - 1) * spacing", "(kernel_size - 1) * spacing * stride"),
        ("spacing *= stride", "spacing = stride"),
        ("in layers", "in reversed(layers)"),
    ],
}
