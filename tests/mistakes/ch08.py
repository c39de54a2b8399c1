MISTAKES = {
    "clean_run_needed": [
        ("math.ceil", "int"),
        ("math.ceil", "round"),
        ("0.05", "0.95"),
        ("math.log(0.05) / math.log(accuracy)", "3 / (1 - accuracy)"),
    ],
    "sign_test": [
        (">= abs", "> abs"),
        (">= abs", "== abs"),
        ("abs(2 * k - n)", "2 * k - n"),
        ("abs(only_a - only_b)", "only_a - only_b"),
        ("range(n + 1)", "range(n)"),
    ],
    "confusions": [
        ("(expected, actual)\n", "(actual, expected)\n"),
        ("len(prediction) == len(label)", "True"),
        ("len(prediction) == len(label)", "len(prediction) >= len(label)"),
        ("expected != actual", "True"),
    ],
    "seconds_per_success": [
        ("/ accuracy", "* accuracy"),
        (" / accuracy", ""),
        ("2**bits", "bits**2"),
        ("2**bits", "2 ** (bits - 1)"),
    ],
}
