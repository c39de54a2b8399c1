MISTAKES = {
    "entropy": [
        ("np.log2", "np.log"),
        ("counts[counts > 0]", "counts"),
        (" / len(data)", ""),
        ("-np.sum", "np.sum"),
    ],
    "hardest_negatives": [
        ("labels[:, None] == labels", "np.eye(len(labels), dtype=bool)"),
        ("np.inf", "0"),
        ("argmin", "argmax"),
        ("argmin", "min"),
        ("cdist(embeddings, embeddings)", "cdist(embeddings[:, :1], embeddings[:, :1])"),
    ],
    "belongs_to": [
        ('"." + parent', "parent"),
        ("domain == parent or ", ""),
        ("domain.lower()", "domain"),
        ('domain.endswith("." + parent)', '"." + parent in domain'),
    ],
    "alarm_precision": [
        (" * (1 - base_rate)", ""),
        ("true_positive_rate * base_rate", "true_positive_rate"),
        ("(true_positives + false_positives)", "false_positives"),
    ],
}
