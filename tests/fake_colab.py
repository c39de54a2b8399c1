"""A stand-in for `google.colab`, with the behaviour of googlecolab/colabtools that we rely on."""

import itertools
import sys
from pathlib import Path
from types import ModuleType


class FakeFiles(ModuleType):
    """`google.colab.files`. The browser selects `selection`, and receives `downloads`."""

    def __init__(self):
        super().__init__("google.colab.files")
        self.selection = {}
        self.downloads = []

    def upload(self, target_dir=""):
        """Save each file under a name that is not taken, and key its content by that path."""
        Path(target_dir).mkdir(parents=True, exist_ok=True)
        uploaded = {}
        for name, content in self.selection.items():
            first = Path(target_dir, name)
            numbered = (first.with_stem(f"{first.stem} ({index})") for index in itertools.count(1))
            path = next(path for path in itertools.chain([first], numbered) if not path.exists())
            path.write_bytes(content)
            uploaded[str(path)] = content
        return uploaded

    def download(self, filename):
        if not Path(filename).exists():
            raise FileNotFoundError(f"Cannot find file: {filename}")
        self.downloads.append(filename)


def build_fake_modules():
    """Return the entries that a Colab runtime has in `sys.modules`."""
    colab = ModuleType("google.colab")
    colab.files = FakeFiles()
    colab.output = ModuleType("google.colab.output")  # which JAX imports on Colab
    google = sys.modules.get("google", ModuleType("google"))
    return {"google": google, "google.colab": colab, "google.colab.files": colab.files}
