"""The `cbirlab` command. Each command imports what it needs when it runs, to start quickly."""

import atexit
import gc
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from cbirlab._support.checks import CbirlabError
from cbirlab._support.text import for_terminal
from cbirlab.cli.terminal import say
from cbirlab.search.methods import DEFAULT_METHOD, INDEX_METHOD, METHODS

app = typer.Typer(
    help="Learn and test content-based image retrieval. Start with: cbirlab lab",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

_DATASET_HELP = "A named set such as sample or wang, a folder, an archive or a CSV manifest."
DatasetOption = Annotated[str, typer.Option(help=_DATASET_HELP)]
DatasetArgument = Annotated[str, typer.Argument(help=_DATASET_HELP)]
_METHOD_HELP = (
    f"One of {', '.join(METHODS)}; or a model, as owner/name on Hugging Face or a folder."
)
MethodOption = Annotated[str, typer.Option(help=_METHOD_HELP)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for other programs.")]
PhotosArgument = Annotated[str, typer.Argument(help="A saved index, a folder or a data set.")]
IndexMethodOption = Annotated[
    str | None,
    typer.Option(help=f"{_METHOD_HELP} Default: the index's, or {INDEX_METHOD}."),
]
RootOption = Annotated[Path | None, typer.Option(help="Where an index's photographs have moved.")]
HtmlOption = Annotated[Path | None, typer.Option(help="Also write a gallery to this file.")]


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(
    context: typer.Context,
    dataset: DatasetOption = "sample",
    folder: Annotated[Path, typer.Option(help="Where your copy lives.")] = Path("my-notebooks"),
    originals: Annotated[bool, typer.Option("--originals", help="Open the originals.")] = False,
) -> None:
    """Open your own copy of the notebooks in JupyterLab.

    Other options, such as --port or --no-browser, go to JupyterLab.
    """
    from cbirlab.cli.lab import open_lab

    raise typer.Exit(open_lab(dataset, folder, originals, context.args))


@app.command()
def notebooks(
    folder: Annotated[Path, typer.Argument(help="Where your copy lives.")] = Path("my-notebooks"),
) -> None:
    """Make or update your own copy of the notebooks, without opening it."""
    from cbirlab.cli.lab import copy_notebooks

    copy_notebooks(folder)
    say(f"The notebooks are in {folder}.")


@app.command()
def slides(
    notebook: Annotated[str, typer.Argument(help="A number, a name or a file.")],
    out: Annotated[Path | None, typer.Option(help="Default: <notebook>.slides.html.")] = None,
) -> None:
    """Make a deck of slides from a notebook's stored outputs. It opens offline."""
    from cbirlab.cli.notebooks import find
    from cbirlab.cli.slides import write_deck

    (source,) = find([notebook])
    write_deck(source, out := out or Path(f"{source.stem}.slides.html"))
    say(f"Wrote {out}. Open it in a browser, and turn the pages with the arrow keys.")


class _TakesPairs(TyperCommand):
    """Typer has no annotation for an option that is repeated and takes two values."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        next(option for option in self.params if "-p" in option.opts).nargs = 2


@app.command(cls=_TakesPairs)
def run(
    notebooks: Annotated[
        list[str] | None, typer.Argument(help="Numbers, names or files. Default: all.")
    ] = None,
    dataset: DatasetOption = "sample",
    out: Annotated[Path | None, typer.Option(help="Default: runs/<data set>.")] = None,
    figures: Annotated[Path | None, typer.Option(help="Default: figures in --out.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the splits and searches.")] = 0,
    timeout: Annotated[int, typer.Option(min=1, help="Seconds allowed for one cell.")] = 1800,
    deep: Annotated[
        bool, typer.Option("--deep", help="Use networks: up to 0.9 GB to download.")
    ] = False,
    parameters: Annotated[
        list[str] | None,
        typer.Option(
            "--parameter",
            "-p",
            parser=lambda pair: pair,
            metavar="NAME VALUE",
            help="Set a name in the notebooks' parameters cell. May be repeated.",
        ),
    ] = None,
) -> None:
    """Run notebooks headless; save a report, figures and tables."""
    from cbirlab.cli.run import run_notebooks

    if not run_notebooks(
        notebooks or [], dataset, out, figures, seed, timeout, deep, parameters or []
    ):
        raise typer.Exit(1)


@app.command()
def fetch(
    name: Annotated[str, typer.Argument(help="Such as wang, caltech101 or roxford5k.")],
    archive: Annotated[Path | None, typer.Option(help="An archive that you already have.")] = None,
    url: Annotated[str | None, typer.Option(help="A mirror to download from.")] = None,
) -> None:
    """Download a named data set, or install it from an archive."""
    from cbirlab import data

    photos = data.fetch(name, archive=archive, url=url)
    say(f"{name} is ready. Try: cbirlab {'evaluate' if photos.rules else 'lab --dataset'} {name}")


@app.command()
def evaluate(
    dataset: DatasetArgument,
    method: MethodOption = DEFAULT_METHOD,
    score: Annotated[
        list[str] | None, typer.Option(help="Such as ndcg@10, mrr or map@r. May be repeated.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Score a method on a labelled collection, leave-one-out, or by a benchmark's own rules."""
    from cbirlab.cli.scoring import score_photos

    score_photos(dataset, method, score or [], as_json)


@app.command()
def replicate(
    datasets: Annotated[list[str], typer.Argument(help="Labelled collections, such as wang.")],
    out: Annotated[Path, typer.Option(help="The Markdown file to write.")] = Path("replication.md"),
    recorded: Annotated[
        bool, typer.Option("--recorded", help="Use the tables that ship with cbirlab.")
    ] = False,
) -> None:
    """Measure the papers' claims and write a report."""
    from cbirlab import data
    from cbirlab._support import files
    from cbirlab._support.progress import progress_bar
    from cbirlab.evaluate import claims
    from cbirlab.evaluate.replication import replication_page

    files.require_replaceable(out, "markdown")
    collections = [] if recorded else [data.load(name) for name in datasets]
    for photos in collections:
        photos.require_labels()
    tables = {
        paper: [claims.recorded(paper, name) for name in datasets]
        if recorded
        else [claims.check(paper, photos) for photos in collections]
        for paper in progress_bar(claims.PAPERS, desc="Papers")
    }
    notes = [photos.note for photos in collections if photos.note]
    files.save(out, replication_page(tables, notes), "markdown")
    say(f"Wrote {out}")


@app.command()
def index(
    dataset: DatasetArgument,
    out: Annotated[Path, typer.Option(help="The index file to make or update.")],
    method: IndexMethodOption = None,
    approximate: Annotated[
        bool | None, typer.Option("--approximate/--exact", help="Search through FAISS, or not.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask cluster's address.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Index photographs; a later run reads only what has changed.

    An interrupted run resumes where it stopped.
    """
    from cbirlab.cli.searching import index_photos

    index_photos(dataset, out, method, approximate, scheduler, as_json)


@app.command()
def search(
    places: Annotated[
        list[str],
        typer.Argument(
            metavar="[QUERY] PHOTOS",
            help="An image from anywhere, unless --text is given; then a saved index, a folder "
            "or a data set.",
        ),
    ],
    text: Annotated[
        str | None, typer.Option(help='Search for words, such as "a red bus", by siglip.')
    ] = None,
    box: Annotated[
        str | None,
        typer.Option(metavar="L,T,R,B", help="Search for this part of the query, in its pixels."),
    ] = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many results.")] = 20,
    method: IndexMethodOption = None,
    root: RootOption = None,
    html: HtmlOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the photographs most like a query, best first."""
    from cbirlab.cli.searching import search_photos

    if len(places) != (2 if text is None else 1):
        raise typer.BadParameter('give QUERY PHOTOS, or --text "a red bus" PHOTOS.')
    if box is not None and text is not None:
        raise typer.BadParameter("--box is a part of an image, so it cannot go with --text.")
    query = Path(places[0]) if text is None else text
    search_photos(query, places[-1], box, k, method, root, html, as_json)


@app.command()
def duplicates(
    photos: PhotosArgument,
    threshold: Annotated[
        float | None,
        typer.Option(help="The largest distance of a copy: 0.2 by default, 0 for the same pixels."),
    ] = None,
    root: RootOption = None,
    html: HtmlOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the copies of each picture, and which to keep. Nothing is deleted."""
    from cbirlab.cli.duplicates import list_duplicates

    list_duplicates(photos, threshold, root, html, as_json)


@app.command()
def cache(
    clear: Annotated[
        bool, typer.Option("--clear", help="Delete all that no notebook or saved index needs.")
    ] = False,
) -> None:
    """Show what the cache holds, or clear it."""
    from cbirlab.cli.cache import show_cache

    show_cache(clear)


def main() -> None:
    """Run the command line. A mistake of the user's ends in its message, not in a traceback."""
    # A name that the terminal cannot show must not stop the command.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    warnings.formatwarning = lambda message, *where: f"{for_terminal(message)}\n"  # type: ignore[assignment, misc]
    # Importing Numba makes many objects that live to the end. Sifting them for garbage, as they
    # arrive and again at exit, would be a third of a search's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # nbformat's checker would spend a second on this optional grammar, which no notebook needs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        app()
    except (CbirlabError, OSError) as error:
        sys.exit(f"cbirlab: {for_terminal(error)}")
