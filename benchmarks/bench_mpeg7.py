"""The MPEG-7 descriptors against the yardstick."""

import time

import numpy as np
from harness import Result, peak_mb, photographs, seconds, yardstick
from PIL import Image

from cbirlab import features
from cbirlab.features.mpeg7 import TITLES

PARTS = (
    features.ColorLayout(),
    features.ScalableColor(),
    features.ColorStructure(),
    features.RegionShape(),
    features.HomogeneousTexture(tiles="corner"),
    features.EdgeHistogram(),
)


def cpu(descriptor, images):
    return seconds(lambda: descriptor.transform(images), clock=time.process_time)


def measure(large):
    photos = photographs()
    some = photos[:: 1 if large else 5]
    images = [some.image(row) for row in range(len(some))]
    decode = yardstick(some.paths)
    where = f"{len(some):,} {photos.name} images"

    corner, whole = (cpu(features.Mpeg7(tiles), images) / decode for tiles in ("corner", "all"))
    yield Result(f"All six in the reference's form, CPU, {where}", corner, "yardsticks", at_most=5)
    yield Result("Whole-image texture adds", whole - corner, "yardsticks", at_most=4)
    for title, part in zip(TITLES.values(), PARTS, strict=True):
        yield Result(f"{title} alone", cpu(part, images) / decode, "yardsticks")

    usual = whole * decode / sum(image.size for image in images)
    for size in [(1216, 810), *([(6000, 4000)] if large else [])]:
        image = np.array(Image.fromarray(images[0]).resize(size))
        yield Result(
            f"Mpeg7 on {size[0]}×{size[1]}, CPU a pixel",
            cpu(features.Mpeg7(), [image]) / image.size / usual,
            "× that at the usual size",
            peak_mb=peak_mb(lambda image=image: features.Mpeg7().describe(image)),
        )
