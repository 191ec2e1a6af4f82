"""Print the scores on the page of `classic`: python scripts/classic_ablation.py

It needs Wang and the Caltech-101 classes of `walsh20`: `cbirlab fetch walsh20`.
"""

import io
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from PIL import Image

from cbirlab import data, evaluate, search

CLASSIC = search.get_method("classic")
DIFFUSION = CLASSIC.ranker
EMBEDDING = DIFFUSION.base

Labelled = tuple[np.ndarray, np.ndarray]


def mean_ap(images: Labelled, ranker: search.Ranker) -> float:
    return evaluate.leave_one_out(*images, ranker).mean_average_precision


def part_of(images: Labelled, rows: np.ndarray) -> Labelled:
    return images[0][rows], images[1][rows]


def even_numbered(photos: data.Collection) -> np.ndarray:
    """By the number in each file's name, such as `42.jpg` or `image_0042.jpg`."""
    return np.array([int(path.stem[-1]) % 2 == 0 for path in photos.paths])


def by_collection(images: Labelled, is_even: np.ndarray, ranker: search.Ranker) -> dict[str, float]:
    """mAP on the half that chose the settings, on the other half, and with small classes."""
    even, odd = part_of(images, is_even), part_of(images, ~is_even)
    tiny = [part_of(odd, data.split(odd[1], 3, seed)[0]) for seed in range(10)]
    return {
        "Even half, on which every setting was chosen": mean_ap(even, ranker),
        "Odd half": mean_ap(odd, ranker),
        "Outside queries": evaluate.held_out(*odd, *even, ranker).mean_average_precision,
        "Three odd images a class, mean of ten draws": np.mean([mean_ap(t, ranker) for t in tiny]),
    }


def by_change(images: Labelled) -> list[dict[str, float]]:
    """What each change does to the whole set's mAP, without diffusion and with it."""
    stages = {f"Only `{n}`": replace(EMBEDDING, parts={n: p}) for n, p in EMBEDDING.parts.items()}
    stages["No whitening, `neighbours=0`"] = replace(EMBEDDING, neighbours=0)
    diffusions = {name: replace(DIFFUSION, base=stage) for name, stage in stages.items()}
    diffusions["Approximate graph, `exact_up_to=0`"] = replace(DIFFUSION, exact_up_to=0)
    diffusions["Walks not truncated, `width=n`"] = replace(DIFFUSION, width=len(images[0]))
    columns = []
    for whole, changed in ((EMBEDDING, stages), (DIFFUSION, diffusions)):
        usual = mean_ap(images, whole)
        columns.append({name: mean_ap(images, own) - usual for name, own in changed.items()})
    return columns


def print_table(corner: str, columns: list[dict[str, float]], style: str) -> None:
    print(f"| {corner} | Wang | with diffusion | Caltech | with diffusion |\n{'|---' * 5}|")
    for name in columns[-1]:
        cells = (format(column[name], style) if name in column else "" for column in columns)
        print(f"| {name} | {' | '.join(cells).replace('-', '−')} |")
    print()


def originals_found(photos: data.Collection, vectors: np.ndarray, rows: Iterable[int]) -> int:
    """How many copies, at a quarter of the width and JPEG quality 30, find their original first."""
    ranker, found = DIFFUSION.fitted(vectors), 0
    for row in rows:
        Image.fromarray(photos.image(row)).reduce(4).save(copy := io.BytesIO(), "JPEG", quality=30)
        found += ranker.nearest(CLASSIC.descriptor.transform([copy.getvalue()]), 1)[1].item() == row
    return found


def main() -> None:
    wang, walsh20 = data.load("wang"), data.load("walsh20")
    caltech = walsh20[~np.isin(walsh20.labels, wang.classes)]
    sets = [(CLASSIC.descriptor.transform(photos), photos.labels) for photos in (wang, caltech)]
    columns = [
        by_collection(own, even_numbered(photos), ranker)
        for own, photos in zip(sets, (wang, caltech), strict=True)
        for ranker in (EMBEDDING, DIFFUSION)
    ]
    print_table("Collection", columns, ".3f")
    print_table("Change", [column for own in sets for column in by_change(own)], "+z.3f")
    odd = range(1, len(wang), 2)
    print(f"{originals_found(wang, sets[0][0], odd)} of {len(odd)} copies found their originals.")


if __name__ == "__main__":
    main()
