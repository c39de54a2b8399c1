"""Count what a call sends to and fetches from the device, from JAX's own profiler."""

import re
import tempfile
from pathlib import Path

import jax

EVENT_PATTERNS = {
    # One event for each call, on any number of devices, under each JAX version's name.
    "dispatches": r"\w+Executable::Execute( \(.*|HelperOnSingleDevice)?",
    "to host": r"np\.asarray\(jax\.Array\)",  # a CPU records `device_get`, but no zero-copy view
    "to device": r"DevicePut.*",
}


def count_device_events(function, directory):
    """Call `function` once to compile, then count each kind in EVENT_PATTERNS in a second call."""
    function()
    trace_directory = Path(tempfile.mkdtemp(dir=directory))
    with jax.profiler.trace(trace_directory):
        function()
    [path] = trace_directory.rglob("*.xplane.pb")
    planes = jax.profiler.ProfileData.from_file(str(path)).planes
    names = [event.name for plane in planes for line in plane.lines for event in line.events]
    return {
        kind: sum(bool(re.fullmatch(pattern, name)) for name in names)
        for kind, pattern in EVENT_PATTERNS.items()
    }
