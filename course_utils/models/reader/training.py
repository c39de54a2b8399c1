"""The reader's loss, optimiser and augmentation.

Generated from notebooks/07_captcha_reader.ipynb; edit that.
"""

from functools import partial

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jax.scipy.ndimage import map_coordinates

from course_utils.models.ctc import ctc_loss
from course_utils.models.reader.network import compute_logits
from course_utils.models.training import Batch


def build_reader_optimizer(
    steps: int, peak_learning_rate: float = 6e-3
) -> optax.GradientTransformation:
    """Build AdamW with clipping, a warm-up for a twentieth of `steps`, and a linear decay to 0."""
    warmup_steps = max(1, steps // 20)
    warmup = optax.linear_schedule(0, peak_learning_rate, warmup_steps)
    decay = optax.linear_schedule(peak_learning_rate, 0, max(1, steps - warmup_steps))
    schedule = optax.join_schedules([warmup, decay], [warmup_steps])
    adamw = optax.adamw(schedule, b2=0.99, weight_decay=0.1)
    return optax.flatten(optax.chain(optax.clip_by_global_norm(5.0), adamw))


def compute_reader_loss(model: nnx.Module, batch: Batch, key: jax.Array) -> jax.Array:
    """Compute the mean CTC loss of (pixels, widths, labels). A label that cannot fit adds 0."""
    pixels, widths, labels = batch
    logits, frame_counts = compute_logits(model, pixels, widths)
    losses = ctc_loss(logits, frame_counts, labels, jnp.count_nonzero(labels, axis=1))
    return jnp.where(jnp.isinf(losses), 0, losses).mean()


def augment_line(pixels: jax.Array, width: jax.Array, key: jax.Array, strength: float) -> jax.Array:
    """Randomly shift, scale, shear and bend `pixels` (height, width) within `width` columns."""
    uniform_samples = jax.random.uniform(key, (8,), minval=-1, maxval=1)
    shift_x, shift_y, scale_x, scale_y, shear, bend = strength * uniform_samples[:6]
    y, x = jnp.indices(pixels.shape)
    wave = jnp.sin(x * (0.15 + 0.1 * uniform_samples[6]) + jnp.pi * uniform_samples[7])
    y, x = y - len(pixels) / 2, x - width / 2
    rows = len(pixels) / 2 + y * (1 + 0.1 * scale_y) + 2 * shift_y + bend * wave
    columns = width / 2 + x * (1 + 6 * scale_x / width) + 3 * shift_x + 0.15 * shear * y
    coordinates = [rows, columns.clip(0, width - 1)]
    return map_coordinates(pixels.astype(jnp.float32), coordinates, order=1, mode="nearest")


def augment_lines(batch: Batch, key: jax.Array, strength: float = 1.0) -> Batch:
    """Augment each image of (pixels, widths, labels) independently."""
    pixels, widths, labels = batch
    keys = jax.random.split(key, len(pixels))
    return jax.vmap(partial(augment_line, strength=strength))(pixels, widths, keys), widths, labels
