"""The files that users find under results/, each a copy of one in a run's folder."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from upface import files
from upface.pipeline.plan import NOTEBOOKS, TABLE3_NAMES, Plan, Run
from upface.pipeline.provenance import FILE as PROVENANCE

RESULTS = Path("results")


class Product(NamedTuple):
    name: str
    run: Callable[[Plan], Run]
    files: tuple[str, ...]  # below results/; in the run's folder they have the same file name

    @property
    def published(self) -> list[Path]:
        return [RESULTS / name for name in (*self.files, f"provenance/{self.name}.json")]

    @property
    def stamp(self) -> Path:
        return RESULTS / ".stamps" / self.name

    def sources(self, plan: Plan) -> list[Path]:
        run = self.run(plan)
        return [run / Path(name).name for name in self.files]


def _formats(name: str) -> tuple[str, ...]:
    return tuple(f"{name}.{suffix}" for suffix in ("csv", "md", "tex"))


def _table3(name: str) -> tuple[str, ...]:
    return (*_formats(name), *(f"{name}_{companion}.csv" for companion in ("features", "faces", "edits")))


def _figures(*names: str) -> tuple[str, ...]:
    return tuple(f"figures/{name}" for name in names)


def _notebook(name: str) -> Product:
    return Product(name, lambda plan: plan.notebook(name), (f"notebooks/{name}.ipynb",))


PRODUCTS = {
    product.name: product
    for product in (
        Product("statistics", lambda plan: plan.statistics, ("feature_stats.csv", "correlations.csv")),
        Product("table3", lambda plan: plan.table3("stacked"), _table3(TABLE3_NAMES["stacked"])),
        Product("table3_single", lambda plan: plan.table3("single"), _table3(TABLE3_NAMES["single"])),
        Product("table2", lambda plan: plan.table2, (*_formats("table2"), "smile_curves.csv", "directions.json")),
        Product("claims", lambda plan: plan.claims, (*_formats("claims"), "metrics.json")),
        Product(
            "edit_figures",
            lambda plan: plan.edit_figures,
            _figures("sequential.jpg", "landmarks.jpg", "progressive.jpg", "gallery.jpg"),
        ),
        Product("photo_figures", lambda plan: plan.photo_figures, _figures("smile_methods.jpg", "photo_gallery.jpg")),
        Product("sheets", lambda plan: plan.sheets, _figures("lowest_identity.jpg", "largest_edits.jpg")),
        Product(
            "plots",
            lambda plan: plan.plots,
            (*_figures("correlations.png", "achieved.png", "training.png", "smile_curves.png"), "training.csv"),
        ),
        *map(_notebook, NOTEBOOKS),
        Product("report", lambda plan: plan.report, ("report.html",)),
        Product("judge", lambda plan: plan.judge, _formats("judge")),
    )
}
DEFAULT_PRODUCTS = [product for name, product in PRODUCTS.items() if name != "judge"]
SHOWN_PRODUCTS = [product for product in DEFAULT_PRODUCTS if product.name not in (*NOTEBOOKS, "report")]


def _outdated(plan: Plan) -> list[Product]:
    """Judged by the copies' own provenance, since DVC and git hand files back with any age."""
    records = {product: product.published[-1] for product in PRODUCTS.values()}
    return [
        product
        for product, record in records.items()
        if product.run(plan).folder.as_posix() != (files.read_json(record)["folder"] if record.exists() else None)
    ]


def restamp(plan: Plan) -> None:
    """A stamp is an input of its product, so a new one makes Snakemake publish that again. Its content must differ."""
    for product in {*_outdated(plan), *(product for product in PRODUCTS.values() if not product.stamp.exists())}:
        files.write_text(product.stamp, str(time.time_ns()))


def withdraw_outdated(plan: Plan) -> None:
    """Remove copies that other settings or code made. Their runs stay, and publishing them again is instant."""
    for product in _outdated(plan):
        for path in product.published:
            path.unlink(missing_ok=True)


def publish(plan: Plan, product: Product, root: Path = Path()) -> None:
    for source, path in zip([*product.sources(plan), product.run(plan) / PROVENANCE], product.published, strict=True):
        with files.atomic(root / path) as scratch:
            shutil.copyfile(source, scratch)


@contextmanager
def staged(plan: Plan) -> Iterator[Path]:
    """A private results/ for a document to read, so that DVC removing the public one makes no document stale."""
    with tempfile.TemporaryDirectory() as root:
        for product in SHOWN_PRODUCTS:
            publish(plan, product, Path(root))
        yield root / RESULTS
