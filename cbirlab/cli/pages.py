"""The report of headless runs: a folder of linked pages that opens offline, wherever it is put.

Each executed notebook carries the record of its own run, and the pages are made from those.
"""

import csv
import json
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import nbformat

from cbirlab._support import files, folders
from cbirlab.cli import markup, record
from cbirlab.cli.notebooks import manual, strip_session, title_of
from cbirlab.cli.stills import add_stills

INDEX, FIGURES = "index.html", "figures"


def publish(
    notebook: Any, target: Path, about: dict[str, Any], aliases: Mapping[Path, str]
) -> None:
    """Save an executed notebook with the facts `about` its run, and a still of each widget.

    The report may be handed to others, so each folder in `aliases` is shown by its short name.
    """
    add_stills(notebook)
    strip_session(notebook)
    prose = (cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    notebook.metadata["cbirlab"] = {"title": title_of("\n".join(prose)), **about}
    text = _without_folders(json.dumps(notebook, ensure_ascii=False), aliases)
    files.save(target, nbformat.writes(nbformat.from_dict(json.loads(text))), "notebook")


def _without_folders(text: str, aliases: Mapping[Path, str]) -> str:
    """JSON text less its links to this machine's files, and with folders under their aliases."""

    def in_json(name: object) -> str:
        return json.dumps(str(name), ensure_ascii=False)[1:-1]

    text = re.sub(r' href=\\"file:[^"]*\\"', "", text)
    for folder in sorted(aliases, key=lambda path: -len(str(path))):
        if folder.parent != folder:
            # The letters before a match tell a folder from a run of base64 that looks like one.
            pattern = rf"(?:(?<![\w+/])|(?<=\\n)){re.escape(in_json(folder))}(?![\w-])"
            text = re.sub(pattern, in_json(aliases[folder]).replace("\\", r"\\"), text)
    return text


def write_report(out: Path) -> Path | None:
    """Write the pages of every notebook that has been run into `out`, now or earlier."""
    published = dict(_published(out))
    if not published:
        return None
    runs = [_summary(out, name, notebook) for name, notebook in published.items()]
    texts = {f"docs/{name}": path.read_text("utf-8") for name, path in manual().items()}
    # Where each source of the project stands in the report.
    places = {f"notebooks/{name}.ipynb": f"{name}.html" for name in published}
    places |= {name: f"manual/{name[len('docs/') : -len('.md')]}.html" for name in texts}
    places |= _copy_recorded(out, "\n".join(texts.values()))
    notebooks = {f"{run['name']}.html": run["heading"] for run in runs}
    menus = {"Notebooks": notebooks, "Manual": {places[n]: title_of(t) for n, t in texts.items()}}

    def write(place: str, template: str = "layout.html", **values: Any) -> None:
        # An earlier page that the user has edited since is theirs now.
        if files.is_replaceable(out / place, "html"):
            top = "../" * place.count("/")
            files.save(out / place, markup.page(template, top=top, menus=menus, **values), "html")

    order = list(notebooks)
    for number, (name, notebook) in enumerate(published.items()):
        before = [(place, f"← {notebooks[place]}") for place in order[:number][-1:]]
        after = [(place, f"{notebooks[place]} →") for place in order[number + 1 :][:1]]
        body = markup.notebook_html(notebook, _links(f"notebooks/{name}.ipynb", places))
        write(order[number], title=notebooks[order[number]], body=body, neighbours=before + after)
    for name, text in texts.items():
        body = markup.markdown_html(text, _links(name, places))
        write(places[name], title=title_of(text), body=body)
    data = dict.fromkeys(run["run"]["data"]["name"] for run in runs)
    write(
        INDEX,
        "index.html",
        title=f"cbirlab on {', '.join(data)}",
        notes=filter(None, dict.fromkeys(run["note"] for run in runs)),
        runs=runs,
        record=json.dumps({run["name"]: run["run"] for run in runs}, indent=1),
    )
    return out / INDEX


def _copy_recorded(out: Path, manual_text: str) -> dict[str, str]:
    """Copy the recorded charts and tables that the manual links to, and say where each now is."""
    places = {}
    for name, kind in set(re.findall(r"\.\./figures/(\w+/\w+\.(csv|png))\)", manual_text)):
        place, content = f"manual/recorded/{name}", (folders.shipped("figures") / name).read_bytes()
        if files.is_replaceable(out / place, kind, content):
            files.save(out / place, content, kind)
        places[f"figures/{name}"] = place
    return places


def _links(source: str, places: Mapping[str, str]) -> markup.Links:
    """The links of one page. Those to files that are not in the report are dropped."""

    def address(url: str) -> str | None:
        parts = urlsplit(url)
        if parts.scheme or not parts.path:
            return url
        target = posixpath.normpath(posixpath.join(posixpath.dirname(source), parts.path))
        if target not in places:
            return None
        relative = posixpath.relpath(places[target], posixpath.dirname(places[source]) or ".")
        return quote(os.fsencode(relative)) + f"#{parts.fragment}" * bool(parts.fragment)

    return address


def _published(out: Path) -> Iterator[tuple[str, Any]]:
    for path in sorted(out.glob("*.ipynb")):
        if path.stat().st_size and files.is_replaceable(path, "notebook"):
            yield path.stem, nbformat.read(path, 4)


def _summary(out: Path, name: str, notebook: Any) -> dict[str, Any]:
    """What the front page says of one notebook."""
    about = notebook.metadata["cbirlab"]
    run, number = about["run"], name.partition("_")[0]
    given = (f"{setting} = {run['parameters'][setting]}" for setting in about["given"])
    return {
        **about,
        "name": name,
        "heading": f"{number if number.isdigit() and about['title'] else name} {about['title']}",
        "settings": ", ".join([run["data"]["name"], f"seed {run['seed']}", *given]),
        "figures": list(_figures(out / FIGURES, run, notebook)),
    }


def _figures(folder: Path, run: record.Run, notebook: Any) -> Iterator[dict[str, Any]]:
    """A run's charts and tables, less any that another run has replaced since."""
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    titles = {n: t for own in outputs for n, t in own.get("metadata", {}).get("chart", {}).items()}
    for stem, group in groupby(sorted(record.unchanged_files(run, folder)), lambda n: Path(n).stem):
        names, first = list(group), {}
        if f"{stem}.csv" in names:
            with (folder / f"{stem}.csv").open(encoding="utf-8", errors="replace") as table:
                first = next(csv.DictReader(table), {})
        yield {
            "title": titles.get(stem) or stem.lstrip("0123456789_").replace("_", " ").capitalize(),
            "protocol": first.get("protocol", ""),
            "picture": f"{stem}.png" if f"{stem}.png" in names else "",
            "files": names,
        }
