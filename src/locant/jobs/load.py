"""Open a model."""

from pathlib import Path

from locant.models.locator import Locator

ModelSource = Locator | str | Path | None


def load(model: ModelSource = None) -> Locator:
    """Open a saved model's folder, or the built-in model if none is given."""
    if isinstance(model, Locator):
        return model
    if model is None:
        from locant.models.builtin.model import builtin_locator

        return builtin_locator()
    from locant.models import storage

    return storage.load(Path(model))
