"""Search a grid of settings on held-out data."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import polars as pl

from locant.atomic import replacing
from locant.errors import LocantError
from locant.jobs.load import load
from locant.jobs.train import calibrate, clear_checkpoint, finish, fit, plan_run, training_data
from locant.models.contract import Run, Settings
from locant.models.kinds import model_type, settings_for
from locant.models.locator import Locator
from locant.posts.gold import Labelling
from locant.posts.labels import Examples, Home
from locant.posts.options import DEFAULTS, Reading
from locant.posts.read import Source
from locant.posts.subjects import Level
from locant.posts.write import check_output, write_table
from locant.progress import log

_BETTER = {"acc161": 1, "city_accuracy": 1, "mean_km": -1, "median_km": -1}  # the sign of an improvement

Figures = dict[str, float]


class Tuning(NamedTuple):
    best: Locator
    trials: pl.DataFrame  # the settings tried and their figures on dev, best first


def tune(
    source: Source,
    output: str | Path | None = None,
    *,
    grid: Mapping[str, Sequence[Any]] | None = None,
    metric: str = "acc161",
    table: str | Path | None = None,
    dev: Source | None = None,
    kind: str = "pooled",
    level: Level | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    home: Home = "medoid",
    labels: str | Path | None = None,
    cities: str | Path | None = None,
    device: str = "auto",
    resume: bool = False,
    reading: Reading = DEFAULTS,
) -> Tuning:
    """Train a model for each combination of settings, and keep the best on dev. The other arguments are `train`'s.

    Args:
        source: Posts, some of them with geotags.
        output: The folder for the best model, which is saved as soon as it is found.
        grid: The values to try for each setting. By default the kind's own, less those fixed in `settings`.
        metric: acc161, city_accuracy, mean_km or median_km.
        table: The file for the trials. By default, the name of `output` with `.trials.csv` added.
        resume: Skip the trials that an interrupted search finished.
    """
    if metric not in _BETTER:
        raise LocantError(f"{metric!r} is not a metric. Choose from: {', '.join(_BETTER)}.")
    fixed = dict(settings or {})
    grid = grid or {name: values for name, values in model_type(kind).grid(kind).items() if name not in fixed}
    if not grid or any(isinstance(values, str) or not len(values) for values in grid.values()):
        raise LocantError(f"There is nothing to search for {kind}. List a setting's values, as in --grid epochs=5,10.")
    trials = [settings_for(kind, preset, fixed | dict(zip(grid, row, strict=True))) for row in product(*grid.values())]
    run = plan_run(kind, level, seed, device, output, resume, cities, dev is None)
    folder = None if output is None else Path(output).resolve()
    if table := table or (folder and folder.with_name(f"{folder.name}.trials.csv")):
        check_output(Path(table), source)
        if folder and folder in Path(table).resolve().parents:
            raise LocantError(f"{table}: a model's folder holds only the model. Put the table beside it.")

    search = _Search(*training_data(source, dev, run, Labelling.of(run.level, home, labels), reading), run, folder)
    best = search.run_all(trials, metric)
    rows = [{name: getattr(trial, name) for name in grid} | search.figures[_key(trial)] for trial in trials]
    ranked = pl.DataFrame(rows, infer_schema_length=None).sort(
        metric, descending=_BETTER[metric] > 0, maintain_order=True
    )
    if table:
        write_table([ranked], table)
    search.forget()
    return Tuning(best, ranked)


class _Search:
    """The figures of the trials so far. With a `folder` they outlive the process, and the best model is there."""

    def __init__(self, examples: Examples, held_out: Examples, run: Run, folder: Path | None) -> None:
        self._examples, self._held_out, self._run, self._folder = examples, held_out, run, folder
        self._record = run.checkpoint and run.checkpoint / "trials.json"
        self._last: Locator | None = None
        self.figures: dict[str, Figures] = {}

    def run_all(self, trials: list[Settings], metric: str) -> Locator:
        from locant.models.training import identity

        data = [identity(part, trials[0], self._run) for part in (self._examples, self._held_out)]
        stamp = [*data, metric, *map(_key, trials)]
        best = self._recall(stamp)
        for number, trial in enumerate(trials, 1):
            if _key(trial) in self.figures:
                continue
            log.info("Trial %d of %d.", number, len(trials))
            locator = self._try(trial)
            score = _BETTER[metric] * locator.card.dev[metric]
            if all(score > _BETTER[metric] * earlier[metric] for earlier in self.figures.values()):
                best = finish(locator, self._examples, self._held_out)
                if self._folder:
                    best.save(self._folder)
            self.figures[_key(trial)] = locator.card.dev
            if self._record:
                clear_checkpoint(self._record.parent)
                self._record.parent.mkdir(mode=0o700, exist_ok=True)
                with replacing(self._record) as draft:
                    draft.write_text(json.dumps([stamp, self.figures]), encoding="utf-8")
        return best or load(self._folder)

    def forget(self) -> None:
        if self._record:
            self._record.unlink(missing_ok=True)
            clear_checkpoint(self._record.parent)

    def _recall(self, stamp: list[str]) -> Locator | None:
        if not (self._run.resume and self._record and self._record.exists()):
            return None
        try:
            earlier, self.figures = msgspec.json.decode(self._record.read_bytes(), type=tuple[list, dict[str, Figures]])
        except msgspec.DecodeError as error:
            raise LocantError(f"{self._record}: this is damaged. Search again without --resume.") from error
        best = load(self._folder)
        if earlier != stamp or _key(best.settings) not in self.figures:
            raise LocantError(f"{self._record}: this is from another search. Repeat that one, or leave out --resume.")
        log.info("Resuming after %d trials.", len(self.figures))
        return best

    def _try(self, settings: Settings) -> Locator:
        # A model may offer `adjusted`: itself under other settings, if they need no new training.
        adjusted = self._last and getattr(self._last.model, "adjusted", None)
        if self._last and adjusted and (model := adjusted(settings)):
            calibration, figures = calibrate(model, self._held_out, self._run.places)
            card = msgspec.structs.replace(self._last.card, dev=figures)
            return replace(self._last, settings=settings, model=model, calibration=calibration, card=card)
        begun = self._run.resume and self._record is not None and any(self._record.parent.glob("*.checkpoint.*"))
        self._last = fit(self._examples, self._held_out, settings, replace(self._run, resume=begun))
        if self._run.interrupted.is_set():
            log.warning("To go on with the search, repeat the command with --resume.")
            raise KeyboardInterrupt
        return self._last


def _key(settings: Settings) -> str:
    return msgspec.json.encode(settings).decode()
