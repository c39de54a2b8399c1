MISTAKES = {
    "log_softmax": [
        ("logits - logits.max(axis=-1, keepdims=True)", "logits"),
        ("logits.max(axis=-1, keepdims=True)", "logits.max()"),
        ("shifted - np.log(np.exp(shifted).sum", "np.log(np.exp(shifted) / np.exp(shifted).sum"),
    ],
    "momentum_step": [
        ("_rate * new_velocity", "_rate * velocity"),
        ("beta * velocity + gradient", "beta * velocity + (1 - beta) * gradient"),
        ("beta * velocity", "velocity"),
        ("weights - learning_rate", "weights + learning_rate"),
    ],
    "early_stop": [
        (">= max_failures", "> max_failures"),
        ("loss < losses[best]", "loss <= losses[best]"),
        ("loss < losses[best]", "loss < losses[index - 1]"),
        ("return best", "return int(np.argmin(losses))"),
    ],
    "answer_if_sure": [
        ("jax.nn.softmax(logits)", "logits"),
        (".max(axis=-1)", ".max()"),
        ("jnp.where", "np.where"),
        ("confidence < threshold", "confidence > threshold"),
    ],
}
