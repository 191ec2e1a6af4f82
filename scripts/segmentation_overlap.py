"""Score each stage of the focus segmentation: python scripts/segmentation_overlap.py FOLDER

FOLDER has photographs in `images`, and in `masks` a PNG of the same name with the subject in white.
The score is the mean intersection over union.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from cbirlab import data, segment


def overlaps(photograph: Path, true_mask: Path) -> dict[str, float]:
    truth, found = data.read_image(true_mask)[..., 0] > 0, segment.stages(photograph)

    def at_full_size(mask: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(mask).resize(truth.shape[::-1]))

    masks = {
        "Centred ellipse": segment.centred_ellipse(truth.shape),
        "Start": at_full_size(found.start),
        "Contour": at_full_size(found.contour.mask),
        "Snake": segment.focus_mask(photograph),
        "The same by re-blurring": segment.focus_mask(photograph, "reblur"),
    }
    return {name: segment.intersection_over_union(mask, truth) for name, mask in masks.items()}


def main(folder: Path) -> None:
    paths = data.load(folder / "images").paths
    table = pd.DataFrame(overlaps(path, folder / "masks" / f"{path.stem}.png") for path in paths)
    print(table.mean().to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
