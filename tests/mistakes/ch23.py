MISTAKES = {
    "choose_bucket": [
        ("math.ceil", "round"),
        ("math.ceil(math.log2(width))", "width.bit_length()"),
        ("max(min_width,", "max(1,"),
    ],
    "compute_overhead": [
        ("(size + 1) ** 2 / size**2", "(size + 1) / size"),
        ("(size + 1) ** 2", "4 * (size + 1) ** 2"),
    ],
    "combine_gradients": [
        ("shard_sizes @ gradients / shard_sizes.sum()", "gradients.mean(axis=0)"),
        (" / shard_sizes.sum()", ""),
    ],
}
