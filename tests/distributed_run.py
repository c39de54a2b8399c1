"""Train a small network and save it: distributed_run.py OUT STEPS [PORT PROCESS_INDEX]."""

import faulthandler
import sys

import jax
import numpy as np
import optax
from flax import nnx

from course_utils.model_files import Card, save_model
from course_utils.models.conv_pool import ConvPool
from course_utils.models.training import compute_classification_loss, minibatches, train

faulthandler.dump_traceback_later(280, exit=True)  # a deadlock fails the test with a traceback
out, steps, *process = sys.argv[1:]
if process:
    address = f"127.0.0.1:{process[0]}"
    jax.distributed.initialize(
        address, 2, int(process[1]), coordinator_bind_address=address, heartbeat_timeout_seconds=20
    )

rngs = nnx.Rngs(0)
model = nnx.Sequential(
    ConvPool(1, 2, 3, rngs=rngs),
    nnx.BatchNorm(2, rngs=rngs),
    nnx.Dropout(0.2, rngs=rngs),
    lambda maps: maps.reshape(len(maps), -1),
    nnx.Linear(8, 3, rngs=rngs),
)
rng = np.random.default_rng(0)
data = rng.random((256, 6, 6, 1), np.float32), rng.integers(3, size=256)
batches = minibatches(data, 64)
if process:
    batches = ([np.split(array, 2)[jax.process_index()] for array in batch] for batch in batches)

history = train(
    model,
    optax.sgd(0.1),
    compute_classification_loss,
    batches,
    int(steps),
    lambda _: print("training", flush=True),
    eval_interval=20,
)
card = Card({"name": "Trial"}, "012", {}, {"process_index": jax.process_index()})
save_model(out, model, card, overwrite=True, probe_inputs=[data[0][:2]])
np.save(f"{out}.{jax.process_index()}.npy", history.losses)
