MISTAKES = {
    "covered_posterior": [
        ("per_pixel[:, visible_mask].sum(axis=1)", "per_pixel.sum(axis=(1, 2))"),
        ("per_pixel[:, visible_mask]", "per_pixel[:, visible_mask & image]"),
        ("return softmax(", "return np.exp("),
    ],
    "observe": [
        ("unary.copy()", "unary"),
        ("= -np.inf", "= 0"),
        ("= unary[variable, state]", "= 0"),
    ],
    "best_ring_score": [
        ("message[first])", "message.max())"),
        ("range(len(potential))", "[unary[0].argmax()]"),
        ("message + own, potential)", "message + own, potential.T)"),
    ],
    "chance_of_ink": [
        (" - coupling * (4 - ink_count)", ""),
        ("np.exp(-logit)", "np.exp(logit)"),
        ("logit = evidence", "logit = 2 * evidence"),
    ],
}
