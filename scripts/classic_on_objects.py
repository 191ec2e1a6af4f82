"""How often `classic` finds an object: python scripts/classic_on_objects.py FOLDER

FOLDER is the Stanford Mobile Visual Search set. The task is that of benchmarks/bench_local.py:
each query must put the file of its own name in `Reference` first, among those and Wang's images.
"""

import sys
from pathlib import Path

import numpy as np

from cbirlab import data, search

QUERIES = {"DVD covers": ("dvd_covers/Droid", "dvd_covers/Palm"), "landmarks": ("landmarks/Query",)}


def main(root: Path) -> None:
    classic = search.get_method("classic")
    paths = [*data.load("wang").paths, *sorted(root.glob("*/Reference/*"))]
    ranker = classic.ranker.fitted(classic.descriptor.transform(paths))
    for kind, folders in QUERIES.items():
        queries = [path for folder in folders for path in sorted((root / folder).iterdir())]
        answers = [paths.index(query.parents[1] / "Reference" / query.name) for query in queries]
        _, firsts = ranker.nearest(classic.descriptor.transform(queries), 1)
        print(f"{len(queries)} {kind}: {np.mean(firsts[:, 0] == answers):.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
