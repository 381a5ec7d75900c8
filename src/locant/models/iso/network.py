"""CMDN and the six other networks: an encoder and a head each."""

from dataclasses import astuple, dataclass, field, replace
from typing import Any, Self

import numpy as np

from locant.belief.mixture import Mixture, PlaneMixture, SphereMixture
from locant.belief.mixture_belief import MixtureBelief
from locant.geo.distance import EARTH_RADIUS_KM, Points
from locant.geo.places import Places
from locant.models.contract import Model, Run, State
from locant.models.iso import fitting
from locant.models.iso.dev_errors import error_quantiles_km, typical_error_km
from locant.models.iso.fields import encode, encode_on_disk, evidence_in, vocabulary_of
from locant.models.iso.ground import Plane, clusters, extent_km
from locant.models.iso.settings import LARGE, PARTS, NetworkSettings, Parts
from locant.models.training import arrays_of, load_arrays, train_network
from locant.nets.devices import choose_device, seeded
from locant.nets.iso.network import TextNetwork
from locant.nets.iso.passages import Fields
from locant.posts.labels import Examples
from locant.posts.subjects import Subjects
from locant.progress import log
from locant.text.vocabulary import Vocabulary

# As shares of the data's extent: the floor that keeps the loss finite, and the floors tried on dev.
_TRAINING_FLOOR = 0.005
_FLOORS = 0.01 * 2 ** (np.arange(12) / 2)
_HEAD = "network.head."


@dataclass(frozen=True)
class Network(Model):
    """`floor_km` is under a mixture's scales when its mode is sought. `errors_km` stand in for a point's density."""

    settings_type = NetworkSettings

    parts: Parts
    vocabulary: Vocabulary
    plane: Plane
    network: TextNetwork
    places: Places
    floor_km: float = 0.0
    errors_km: np.ndarray = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def presets(cls, kind: str) -> dict[str, dict[str, Any]]:
        return {"large": LARGE}

    @classmethod
    def grid(cls, kind: str) -> dict[str, list[Any]]:
        return {"dropout": [0.3, 0.5], "embedding_rate": [1.0, 3.0]}

    @classmethod
    def fit(cls, train: Examples, dev: Examples, settings: NetworkSettings, run: Run) -> Self:
        parts, plane, extent = PARTS[run.kind], Plane.of(train.points), extent_km(train.points)
        vocabulary = vocabulary_of(train.subjects, parts.fields, settings.vocabulary)
        fields, dev_fields = (encode_on_disk(part.subjects, parts.fields, vocabulary) for part in (train, dev))
        on_sphere = parts.head == "sphere"
        truth = train.points.vectors() if on_sphere else plane.coordinates(train.points)
        start = {}
        if parts.head in ("plane", "sphere"):
            floor = np.array(_TRAINING_FLOOR * extent / (EARTH_RADIUS_KM if on_sphere else plane.unit_km))
            share, centre, scale = clusters(truth, settings.components, run.seed)
            start = {"share": share, "centre": centre, "size": scale + floor, "floor": floor}
        with seeded(run.seed):
            network = fitting.build(parts, settings, len(vocabulary), start).to(choose_device(run.device))

        model = cls(parts, vocabulary, plane, network, run.places)
        floors = extent * _FLOORS if settings.floor_km is None else np.array([settings.floor_km])

        def dev_score() -> float:
            return -min(typical_error_km(answers, dev.points) for answers in model._answers(dev_fields, floors[::4]))

        task = fitting.task(network, fields, truth, settings, dev_score)
        train_network(task, train, settings, run, "typical error {:.0f} km")
        network.freeze()
        answers = model._answers(dev_fields, floors)
        if not start:
            return replace(model, errors_km=error_quantiles_km(answers[0], dev.points))
        floor_km = float(floors[np.argmin([typical_error_km(points, dev.points) for points in answers])])
        log.info("The floor under the scales is %.1f km.", floor_km)
        return replace(model, floor_km=floor_km)

    def believe(self, subjects: Subjects) -> MixtureBelief:
        fields = encode(subjects, self.parts.fields, self.vocabulary)
        output = self._predict(fields)
        if isinstance(output, Points):
            return MixtureBelief.around(output, self.errors_km, self.places, evidence_in(fields))
        return MixtureBelief(output, self.floor_km, self.places, evidence_in(fields))

    def state(self) -> State:
        arrays = {"origin": self.plane.origin, "unit": self.plane.unit, "errors_km": self.errors_km}
        tables = {"vocabulary": self.vocabulary.table()}
        return State(arrays | arrays_of(self.network), tables, {"floor_km": self.floor_km})

    @classmethod
    def restore(cls, state: State, kind: str, settings: NetworkSettings, places: Places) -> Self:
        arrays, vocabulary = state.arrays, Vocabulary.from_table(state.tables["vocabulary"])
        start = {name.removeprefix(_HEAD): value for name, value in arrays.items() if name.startswith(_HEAD)}
        with seeded(0):
            network = fitting.build(PARTS[kind], settings, len(vocabulary), start)
        load_arrays(network, arrays)
        network.freeze()
        plane = Plane(arrays["origin"], arrays["unit"])
        return cls(PARTS[kind], vocabulary, plane, network, places, state.facts["floor_km"], arrays["errors_km"])

    def _predict(self, fields: Fields) -> Mixture | Points:
        output = self.network.predict(fields, np.any(list(evidence_in(fields).values()), axis=0))
        if len(output) == 1:
            return self.plane.points(output[0])
        log_weight, mean, scale, correlation = output
        if self.parts.head == "sphere":
            return SphereMixture(np.exp(log_weight), mean, scale)
        # Laid out like the head's arrays, with components innermost: NumPy is ten times slower over pairs.
        origin, unit = (
            np.repeat(pair.astype(np.float32)[:, None], mean.shape[1], axis=1).T for pair in astuple(self.plane)
        )
        return PlaneMixture(np.exp(log_weight), origin + mean * unit, scale * unit, correlation)

    def _answers(self, fields: Fields, floors_km: np.ndarray) -> list[Points]:
        """The points at each floor. A head that has no scales gives one set."""
        output = self._predict(fields)
        return [output] if isinstance(output, Points) else [output.mode(floor)[0] for floor in floors_km]
