"""Every kind of model, and its settings."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pkgutil import resolve_name
from typing import Any, NamedTuple

import msgspec

from locant.errors import LocantError
from locant.models.contract import Model, Settings
from locant.posts.subjects import Level


class Kind(NamedTuple):
    model: str  # imported on first use, so that no kind pays for another's libraries
    level: Level


KINDS = {
    "pooled": Kind("locant.models.pooled.model:Pooled", "user"),
    "unified": Kind("locant.models.miura.unified:Unified", "user"),
    "unified-text": Kind("locant.models.miura.unified:Unified", "user"),
    "unified-meta": Kind("locant.models.miura.unified:Unified", "user"),
    "unified-net": Kind("locant.models.miura.unified:Unified", "user"),
    "lr": Kind("locant.models.miura.regression:Regression", "user"),
    "lr-stack": Kind("locant.models.miura.regression:Regression", "user"),
    "madcel-lr": Kind("locant.models.miura.madcel:Madcel", "user"),
    "madcel-lr-stack": Kind("locant.models.miura.madcel:Madcel", "user"),
    "cmdn": Kind("locant.models.iso.network:Network", "post"),
    "cmdn-sphere": Kind("locant.models.iso.network:Network", "post"),
    "mdn": Kind("locant.models.iso.network:Network", "post"),
    "cnn-l1": Kind("locant.models.iso.network:Network", "post"),
    "cnn-l2": Kind("locant.models.iso.network:Network", "post"),
    "mlp-l1": Kind("locant.models.iso.network:Network", "post"),
    "mlp-l2": Kind("locant.models.iso.network:Network", "post"),
    "enet": Kind("locant.models.iso.elastic_net:ElasticNet", "post"),
    "mean": Kind("locant.models.iso.constant:Constant", "post"),
    "median": Kind("locant.models.iso.constant:Constant", "post"),
}


def model_type(kind: str) -> type[Model]:
    _check_known("kind", kind, KINDS)
    return resolve_name(KINDS[kind].model)


def settings_for(kind: str, preset: str | None = None, changes: Mapping[str, Any] | None = None) -> Settings:
    """A kind's defaults, overlaid by a preset and then by `changes`, whose values may be text as typed."""
    model = model_type(kind)
    values: dict[str, Any] = {}
    if preset is not None:
        _check_known(f"preset of {kind}", preset, model.presets(kind))
        values |= model.presets(kind)[preset]
    fields = {field.name: field.type for field in msgspec.structs.fields(model.settings_type)}
    for name, value in (changes or {}).items():
        _check_known(f"setting of {kind}", name, fields)
        is_list = isinstance(value, str) and ("tuple[" in str(fields[name]) or "list[" in str(fields[name]))
        try:
            values[name] = msgspec.convert(
                value.strip("[]()").replace(" ", "").split(",") if is_list else value, fields[name], strict=False
            )
        except msgspec.ValidationError as error:
            raise LocantError(f"The setting {name}={value} is not valid. {error}.") from error
    return msgspec.convert(values, model.settings_type)


def _check_known(what: str, name: str, known: Iterable[str]) -> None:
    if name in (known := list(known)):
        return
    close = get_close_matches(name, known, n=1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    raise LocantError(f"{name!r} is not a {what}. {hint}Choose from: {', '.join(known) or '(it has none)'}.")
