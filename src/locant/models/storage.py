"""A saved model: a folder of `config.json`, safetensors and Parquet files, and a card."""

import hashlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl
import safetensors.numpy

from locant.atomic import replacing
from locant.belief.calibration import Calibration
from locant.errors import LocantError
from locant.geo.places import Places
from locant.models.card import Card
from locant.models.contract import State
from locant.models.kinds import KINDS, model_type
from locant.models.locator import AuthorFit, Locator
from locant.posts.subjects import Level
from locant.text.tokens import TOKENIZER_VERSION

FORMAT_VERSION = 1
_CONFIG, _CARD, _ARRAYS, _PLACES = "config.json", "README.md", "arrays.safetensors", "places"
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}  # file browsers leave these wherever they look


class _Stamp(msgspec.Struct):
    """The part of the config that every format version will have."""

    locant_format: int
    sha256: dict[str, str]


class _Author(msgspec.Struct):
    weight: float
    calibration_weights: list[list[float]]
    calibration_level: float


class _Config(_Stamp):
    written_by: str
    kind: str
    level: Level
    settings: dict[str, Any]
    tokenizer: int
    features: int
    facts: dict[str, Any]
    calibration_weights: list[list[float]]
    calibration_level: float
    card: Card
    author: _Author | None = None


def check_target(folder: Path) -> None:
    """Refuse a path at which saving would destroy anything but an earlier model."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    try:
        stamp = msgspec.json.decode((folder / _CONFIG).read_bytes(), type=_Stamp)
    except (OSError, msgspec.DecodeError):
        raise LocantError(f"{folder}: this exists and is not a locant model. Choose a new or empty folder.") from None
    if others := sorted({path.name for path in folder.iterdir()} - {_CONFIG, _CARD, *stamp.sha256, *_LITTER}):
        raise LocantError(f"{folder}: saving here would delete {others[0]}. Move it out, or choose another folder.")


def save(locator: Locator, folder: Path) -> None:
    if locator.kind not in KINDS:
        raise LocantError("The built-in model comes with locant and is not saved. Leave out the model to use it.")
    check_target(folder)
    state, fit = locator.model.state(), locator.author
    with replacing(folder) as draft:
        draft.mkdir(mode=0o700)
        # safetensors scrambles arrays that are not C-contiguous.
        arrays = {name: np.asarray(array, order="C") for name, array in state.arrays.items()}
        (draft / _ARRAYS).write_bytes(safetensors.numpy.save(arrays))
        for name, table in (state.tables | {_PLACES: locator.places.table}).items():
            table.write_parquet(draft / f"{name}.parquet")
        config = _Config(
            locant_format=FORMAT_VERSION,
            sha256={path.name: _digest(path) for path in sorted(draft.iterdir())},
            written_by=f"locant {version('locant')}",
            kind=locator.kind,
            level=locator.level,
            settings=msgspec.to_builtins(locator.settings),
            tokenizer=TOKENIZER_VERSION,
            features=locator.model.features_version,
            facts=state.facts,
            calibration_weights=locator.calibration.weights.tolist(),
            calibration_level=locator.calibration.level,
            card=locator.card,
            author=_Author(fit.weight, fit.calibration.weights.tolist(), fit.calibration.level) if fit else None,
        )
        (draft / _CONFIG).write_bytes(msgspec.json.format(msgspec.json.encode(config)))
        (draft / _CARD).write_text(locator.card.markdown(locator.kind, locator.level), encoding="utf-8")
        for path in draft.iterdir():
            path.chmod(0o600)


def load(folder: Path) -> Locator:
    if not (folder / _CONFIG).is_file():
        cause = f"it has no {_CONFIG}" if folder.exists() else "there is no such folder"
        raise LocantError(f"{folder}: not a locant model ({cause}). Give the folder that `locant train -o` wrote.")
    try:
        return _load(folder)
    except msgspec.DecodeError as error:
        raise _damaged(folder, f"{_CONFIG}: {error}") from error


def _load(folder: Path) -> Locator:
    text = (folder / _CONFIG).read_bytes()
    newer = LocantError(f"{folder}: this model is from a newer version of locant. Upgrade locant to open it.")
    if msgspec.json.decode(text, type=_Stamp).locant_format > FORMAT_VERSION:
        raise newer
    config = msgspec.json.decode(text, type=_Config)
    if config.kind not in KINDS or config.tokenizer > TOKENIZER_VERSION:
        raise newer
    model = model_type(config.kind)
    if config.features > model.features_version:
        raise newer

    files = {path.name: path for path in folder.iterdir() if path.is_file()}
    for name in {_ARRAYS, f"{_PLACES}.parquet", *config.sha256}:
        if name not in files or _digest(files[name]) != config.sha256.get(name):
            raise _damaged(folder, f"{name} is missing or altered")
    tables = {files[name].stem: pl.read_parquet(files[name], glob=False) for name in config.sha256 if name != _ARRAYS}
    places = Places(tables.pop(_PLACES))
    state = State(safetensors.numpy.load_file(files[_ARRAYS]), tables, config.facts)
    settings = msgspec.convert(config.settings, model.settings_type)
    author = AuthorFit(config.author.weight, _calibration(config.author)) if config.author else None
    restored = model.restore(state, config.kind, settings, places)
    return Locator(config.kind, config.level, settings, restored, places, _calibration(config), config.card, author)


def _calibration(stored: _Config | _Author) -> Calibration:
    return Calibration(np.array(stored.calibration_weights), stored.calibration_level)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _damaged(folder: Path, cause: str) -> LocantError:
    return LocantError(f"{folder}: the model is damaged ({cause}). Restore it from a copy, or train it again.")
