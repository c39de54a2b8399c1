"""Draw the README's image, chapter 12's scene at full size. Usage: python -m tools.banner"""

import numpy as np
from PIL import Image

from course_utils.diagrams.ch12 import render_poster
from course_utils.models.appearance import sample_appearance, sample_key
from course_utils.models.shapes.generator import learn_shapes, sample_scene
from course_utils.sample_data.lettering import lay_out_text, render_banded_letter
from tools.notebooks import ROOT


def main() -> None:
    positions, size = lay_out_text(["HOW", "MACHINES", "READ"])
    alphabet, _ = learn_shapes(
        {character: render_banded_letter(character) for character, *_ in positions}
    )
    rng = np.random.default_rng(0)
    objects = [(alphabet[character], row, column) for character, row, column in positions]
    labels = sample_appearance(rng, sample_scene(sample_key(rng), objects, size, reach=4))
    Image.fromarray(render_poster(labels)).save(
        ROOT / "docs" / "banner.jpg", quality=88, subsampling=0
    )


if __name__ == "__main__":
    main()
