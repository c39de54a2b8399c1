"""Labels from the names of image files, or of their directories."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from course_utils.errors import InputError
from course_utils.label_tables import IMAGE_SUFFIX

# Extensions, and what browsers and file managers add to a duplicate: "(1)", " - Copy", " copy 2".
FILE_SUFFIXES = re.compile(rf"(?:{IMAGE_SUFFIX}|\.bin|\.nrm| ?\(\d+\)|(?: -)? [Cc]opy(?: \d+)?)+$")
SPLIT_NAME = re.compile(r"(?i)train(ing)?|val(id|idation)?|dev|test(ing)?|images?")


def are_serial_names(stems: Sequence[str]) -> bool:
    """Return whether `stems` are one prefix and a counter, such as img0, img1, img2."""
    matches = [re.fullmatch(r"(\D*)(\d+)", stem) for stem in stems]
    numbers = {int(match[2]) for match in matches if match}
    if len(numbers) < 3 or len({match and match[1] for match in matches}) > 1:
        return False
    return max(numbers) - min(numbers) < 1.25 * len(numbers)


def remove_counters(stems: Sequence[str]) -> list[str]:
    """Remove a final "-N" or " N" if, in all `stems`, N counts the files or one label's copies."""
    matches = [re.fullmatch(r"(.+)[- ](\d+)", stem) for stem in stems]
    prefixes = [match[1] if match else stem for match, stem in zip(matches, stems)]
    counts = Counter(prefixes)
    numbered = [(match[1], int(match[2])) for match in matches if match]
    counts_copies = all(number <= counts[prefix] for prefix, number in numbered)
    counts_files = len({number for _, number in numbered if number <= len(stems)}) == len(stems)
    return prefixes if counts_copies or counts_files else list(stems)


def parse_names(directory: Path, images: Sequence[Path]) -> tuple[list[str], str]:
    """Return a label for each of `images`, and a description of where the labels came from."""
    stems = [FILE_SUFFIXES.sub("", image.name) for image in images]
    texts = remove_counters([stem.partition("_")[0] for stem in stems])
    nested = {i: image.parent.name for i, image in enumerate(images) if image.parent != directory}
    classes = set(nested.values())
    # Names that are a counter, or all give one label (IMG_2041), only distinguish the files.
    are_identifiers = are_serial_names([stems[index] for index in nested]) or len(set(texts)) == 1
    has_classes = len(classes) > 1 and not any(map(SPLIT_NAME.fullmatch, classes))
    if has_classes and (are_identifiers or max(map(len, classes)) == 1):
        return [nested.get(i, text) for i, text in enumerate(texts)], "the subdirectories' names"
    prefixes = texts if len(set(texts)) == len(texts) else stems  # as in 17_cp4V.png
    if any(are_serial_names(names) and max(map(len, names)) > 1 for names in (stems, prefixes)):
        advice = "add a labels.csv with columns named file and text"
        raise InputError(f"{images[0]}: the names are serial numbers, not labels; {advice}")
    shortened = [(image, text) for image, stem, text in zip(images, stems, texts) if stem != text]
    if not shortened:
        return texts, "the file names"
    image, text = max(shortened, key=lambda pair: len(pair[0].name) - len(pair[1]))
    example = f"{image.name} gives {text!r}"
    return texts, f"the file names, less a suffix in {len(shortened):,} of them ({example})"
