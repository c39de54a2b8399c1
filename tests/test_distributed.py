"""Training on several devices, and in two real processes on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file

from course_utils.model_files import HEADER_KEY

pytestmark = pytest.mark.slow
COMMAND = [sys.executable, Path(__file__).with_name("distributed_run.py")]


def build_environment(device_count):
    return os.environ | {"JAX_NUM_CPU_DEVICES": str(device_count), "JAX_PLATFORMS": "cpu"}


@contextmanager
def start_two_processes(out, steps):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    with ExitStack() as stack:
        processes = []
        for index in range(2):
            command = [*COMMAND, out, str(steps), str(port), str(index)]
            options = {"env": build_environment(1), "stdout": subprocess.PIPE, "text": True}
            processes.append(stack.enter_context(subprocess.Popen(command, **options)))
            stack.callback(processes[-1].kill)
        yield processes


@pytest.fixture(scope="module")
def reference_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("one_device") / "model"
    subprocess.run([*COMMAND, out, "40"], env=build_environment(1), check=True)
    return out


def assert_same_run(actual, expected, process_index=0):
    losses = np.load(f"{actual}.{process_index}.npy")
    np.testing.assert_allclose(losses, np.load(f"{expected}.0.npy"), atol=1e-4)
    for key, array in load_file(expected).items():
        np.testing.assert_allclose(load_file(actual)[key], array, atol=1e-4)


def test_two_devices_give_the_losses_and_weights_of_one(reference_run, tmp_path):
    subprocess.run([*COMMAND, tmp_path / "model", "40"], env=build_environment(2), check=True)
    assert_same_run(tmp_path / "model", reference_run)


def test_two_processes_give_the_losses_of_one_and_only_the_first_writes(reference_run, tmp_path):
    out = tmp_path / "model"
    with start_two_processes(out, 40) as processes:
        assert [process.wait(300) for process in processes] == [0, 0]
    for process_index in range(2):
        assert_same_run(out, reference_run, process_index)
    with safe_open(out, "numpy") as file:
        assert json.loads(file.metadata()[HEADER_KEY])["notes"] == {"process_index": 0}


def test_a_killed_process_ends_the_other_and_leaves_the_earlier_file_whole(tmp_path):
    out = tmp_path / "model"
    out.write_bytes(b"earlier")
    with start_two_processes(out, 10**6) as (writer, other):
        assert "training\n" in iter(other.stdout.readline, "")
        other.kill()
        assert writer.wait(200) != 0
    assert out.read_bytes() == b"earlier"
