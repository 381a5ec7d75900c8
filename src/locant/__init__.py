"""Estimate where social-media users live and where posts were written, with honest uncertainty."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from locant.errors import LocantError

if TYPE_CHECKING:
    from locant.jobs.convert import convert
    from locant.jobs.count import count
    from locant.jobs.estimator import Estimator
    from locant.jobs.evaluate import evaluate
    from locant.jobs.export import export
    from locant.jobs.inspect import inspect
    from locant.jobs.load import load
    from locant.jobs.map import map
    from locant.jobs.predict import predict
    from locant.jobs.synth import synth
    from locant.jobs.train import train
    from locant.jobs.tune import tune
    from locant.models.locator import Locator
    from locant.posts.options import Reading

__all__ = [
    "Estimator",
    "LocantError",
    "Locator",
    "Reading",
    "convert",
    "count",
    "evaluate",
    "export",
    "inspect",
    "load",
    "map",
    "predict",
    "synth",
    "train",
    "tune",
]
_MODULES = {"Estimator": "locant.jobs.estimator", "Locator": "locant.models.locator", "Reading": "locant.posts.options"}


def __getattr__(name: str) -> Any:
    """Import each name on first use, so that `import locant` and `locant --help` stay quick."""
    if name not in __all__:
        raise AttributeError(f"module 'locant' has no attribute {name!r}")
    return getattr(import_module(_MODULES.get(name, f"locant.jobs.{name}")), name)


def __dir__() -> list[str]:
    return __all__
