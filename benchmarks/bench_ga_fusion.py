"""Focus segmentation beside scikit-image, and the genetic algorithm beside DEAP."""

import random
import time

import numpy as np
from deap import algorithms, base, creator, tools
from harness import Result, peak_mb, photographs, seconds, yardstick
from PIL import Image
from scipy.spatial.distance import cdist
from skimage.filters import gaussian
from skimage.segmentation import active_contour, morphological_chan_vese

from cbirlab import data, evaluate, features, learn, segment
from cbirlab.course.ga_fusion.lab import GeneticLab

creator.create("Fitness", base.Fitness, weights=(1.0,))
creator.create("Chromosome", np.ndarray, fitness=creator.Fitness)


def cpu(work, **options):
    return seconds(work, clock=time.process_time, **options)


def measure(large):
    photos = photographs()
    yield from segmenting(photos[:: len(photos) // (200 if large else 40)], large)
    yield from curves(photos[:: len(photos) // (24 if large else 6)])
    training = photos[data.split(photos.labels, 0.5)[0]]
    vectors = features.RegionComposite().transform(training)
    yield from evolving(vectors, training.labels, large)
    yield from stopping(vectors, training.labels)


def segmenting(photos, large):
    images, unit = [photos.image(row) for row in range(len(photos))], yardstick(photos.paths)
    cost = cpu(lambda: [segment.focus_mask(image) for image in images])
    peak = peak_mb(lambda: segment.focus_mask(images[0]))
    yield Result(
        f"`focus_mask`, {photos.name}", cost / unit, "yardsticks", at_most=25, peak_mb=peak
    )
    cost = seconds(lambda: features.RegionComposite().transform(photos))
    yield Result("`RegionComposite` from files, all cores, wall time", cost / unit, "yardsticks")
    for size in [(1200, 820), (6000, 4000)][: 1 + large]:
        big = np.array(Image.fromarray(images[0]).resize(size))

        def work(big=big):
            segment.focus_mask(big)

        what = f"`focus_mask` of {size[0]}×{size[1]} pixels"
        yield Result(what, 1000 * cpu(work), "ms", peak_mb=peak_mb(work))


def curves(photos):
    """Both sides get the same starts, a quarter-size focus map and a full-size grey image."""
    found = [segment.stages(path) for path in photos]

    def ours():
        return [
            segment.greedy_snake(own.diffused, segment.hybrid_contour(own.focus, own.start).mask)
            for own in found
        ]

    def theirs(same_iterations):
        for own in found:
            passes, sweeps = (
                (own.contour.passes, own.snake.sweeps) if same_iterations else (20, 100)
            )
            start = own.start[::4, ::4]
            morphological_chan_vese(own.focus[::4, ::4], passes, init_level_set=start)
            smooth = gaussian(own.diffused, 1.5)
            for loop in own.snake.loops(0):
                active_contour(smooth, loop, max_num_iter=max(1, sweeps))

    own_time = cpu(ours)
    what = "Contour and snake, against `morphological_chan_vese` and `active_contour`"
    for same, budget in (False, "20 and 100 iterations"), (True, "as many iterations as ours"):
        ratio = cpu(lambda same=same: theirs(same), repeats=2, warm_up=False) / own_time
        yield Result(f"{what}, {budget}", ratio, "× faster", at_least=5)


def run_deap(vectors, labels, generations):
    """The same GA in DEAP, with a SciPy fitness. Returns the number of evaluations."""
    z = (vectors - vectors.mean(axis=0)) / np.maximum(vectors.std(axis=0), 1e-9)
    classes = np.unique(labels, return_inverse=True)[1]

    def fitness(chromosome):
        genes = np.asarray(chromosome)
        weighted = (z * genes[:-1])[:, genes[:-1] >= genes[-1]]
        distances = cdist(weighted, weighted, "sqeuclidean")
        np.fill_diagonal(distances, np.inf)
        hits = classes[np.argsort(distances)[:, :-1]] == classes[:, None]
        precision = hits.cumsum(axis=1) / np.arange(1, len(z))
        return (((precision * hits).sum(axis=1) / hits.sum(axis=1)).mean(),)

    def mutate(chromosome):
        redrawn = rng.random(len(chromosome)) < 0.02
        chromosome[redrawn] = rng.random(redrawn.sum())
        return (chromosome,)

    rng, toolbox = np.random.default_rng(0), base.Toolbox()
    random.seed(0)
    toolbox.register("evaluate", fitness)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    toolbox.register("mutate", mutate)
    population = [creator.Chromosome(genes) for genes in rng.random((40, z.shape[1] + 1))]
    _, log = algorithms.eaSimple(population, toolbox, 0.7, 1, generations - 1, verbose=False)
    return sum(log.select("nevals"))


def evolving(vectors, labels, large):
    generations = 50 if large else 8
    selector = learn.GeneticSelector(generations=generations, random_state=0)
    peak = peak_mb(lambda: selector.fit(vectors, labels))
    ours = cpu(lambda: selector.fit(vectors, labels)) / selector.history_["evaluations"].iloc[-1]
    start = time.process_time()
    evaluations = run_deap(vectors, labels, generations)
    theirs = (time.process_time() - start) / evaluations
    what = f"GA on {len(labels)} images, CPU time an evaluation, against DEAP with a SciPy fitness"
    yield Result(what, theirs / ours, "× faster", at_least=10, peak_mb=peak)

    rng = np.random.default_rng(0)
    for count in [len(labels), 5000, 10_000][: 1 + 2 * large]:
        rows = np.arange(count) % len(labels)
        noisy = rng.normal(vectors[rows], 0.3 * vectors.std(axis=0)).astype(np.float32)

        def fit(generations=50, X=noisy, y=labels[rows]):
            learn.GeneticSelector(generations=generations, random_state=0).fit(X, y)

        wall = seconds(fit, repeats=1, warm_up=False)
        yield Result(f"A whole GA on {count:,} images", wall, "s", peak_mb=peak_mb(lambda: fit(2)))


def stopping(vectors, labels):
    train, test = data.split(labels, 0.5)
    lab = GeneticLab(
        learn.GeneticSelector(generations=2, random_state=0).fit(vectors[train], labels[train]),
        lambda own: own.fit_in_steps(vectors[train], labels[train]),
        lambda own: str(evaluate.leave_one_out(own.transform(vectors[test]), labels[test])),
    )
    lab.controls["generations"].value = 500
    lab.start_button.click()
    time.sleep(0.3)
    start = time.perf_counter()
    lab.stop_button.click()
    lab.worker.join()
    yield Result("From Stop to the GA's last picture", 1000 * (time.perf_counter() - start), "ms")
