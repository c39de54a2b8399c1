"""Writing a labelled directory of generated CAPTCHAs."""

import secrets
from collections.abc import Callable
from pathlib import Path

from PIL import Image

from course_utils.captcha import Style, generate
from course_utils.errors import InputError
from course_utils.label_tables import write_table
from course_utils.progress import progress

CHUNK_SIZE = 256  # images in memory


def generate_folder(
    folder: str | Path,
    count: int,
    style: str | Style = "hard",
    seed: int | None = None,
    report: Callable[[str], object] = print,
) -> Path:
    """Write generated CAPTCHAs and their labels.csv.

    Args:
        folder: A new or empty directory.
        count: The number of images.
        style: A name in `captcha.STYLES`, or a `Style`.
        seed: The same seed gives the same images. By default, one is chosen and reported.
        report: Called with each line for the user.

    Returns:
        The directory. After an interrupt, it holds the images so far and their labels.
    """
    directory = Path(folder).expanduser()
    if count < 1:
        raise InputError(f"count {count}: it must be at least 1")
    selected_seed = secrets.randbelow(10**9) if seed is None else seed
    generate(0, style, selected_seed)  # rejects a bad style or seed before anything is written
    rows = []
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if any(directory.glob("[!.]*")):
            raise InputError(f"{directory}: is not empty; name a new directory")
        # With a table there from the start, a killed run never leaves names to be used as labels.
        write_table(directory / "labels.csv", [], overwrite=False)
        if seed is None:
            report(f"Using seed {selected_seed}; give it again to repeat these images")
        try:
            for index in progress(range(count), count, "generating"):
                if (offset := index % CHUNK_SIZE) == 0:
                    chunk = generate(min(CHUNK_SIZE, count - index), style, (selected_seed, index))
                name = f"{index:06}.png"
                Image.fromarray(chunk.images[offset]).save(directory / name, compress_level=1)
                rows.append((name, chunk.texts[offset]))
        finally:
            write_table(directory / "labels.csv", rows)
    except OSError as error:
        raise InputError(f"{directory}: cannot be written ({error.strerror})") from error
    return directory
