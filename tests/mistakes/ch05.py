MISTAKES = {
    "running_average": [
        ("values)[1]", "values)[0]"),
        ("values)[1]", "values)"),
        ("return updated, updated", "return updated, average"),
        ("decay * average + (1 - decay) * value", "(1 - decay) * average + decay * value"),
        ("0.0, values", "values[0], values"),
    ],
    "gated_parameters": [
        ("hidden * hidden + hidden", "hidden * hidden"),
        ("hidden * hidden + hidden", "hidden * hidden + 2 * hidden"),
        ("hidden * hidden", "features * hidden"),
        ("4 * block, 3 * block", "3 * block, 2 * block"),
    ],
    "forget_bias": [
        ("np.log(forget / (1 - forget))", "forget"),
        ("np.log(forget / (1 - forget))", "np.log(half_life)"),
        ("forget / (1 - forget)", "(1 - forget) / forget"),
    ],
    "reverse_real": [
        ("ends - 1 - steps", "ends - steps"),
        ("steps < ends", "steps <= ends"),
        ("jnp.take_along_axis(symbols, source, axis=1)", "symbols[:, ::-1]"),
        ("lengths[:, None]", "lengths[:1, None]"),
    ],
}
