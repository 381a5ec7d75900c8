"""The proposed model (section 3.1) and its three sub-models (section 3.2)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
import torch

from locant.belief.belief import Belief
from locant.geo.cities import nearest
from locant.geo.distance import HIT_KM, km
from locant.geo.places import Places
from locant.models.contract import Model, Run, State
from locant.models.miura import paper
from locant.models.miura.areas import Areas
from locant.models.miura.encoder import Encoder, evidence_in, training_batches
from locant.models.miura.explaining import layer_weights, reasons
from locant.models.miura.links import Links
from locant.models.miura.settings import UnifiedSettings
from locant.models.miura.word_vectors import word_vectors
from locant.models.training import arrays_of, load_arrays, train_network
from locant.nets.devices import choose_device, has_bfloat16, seeded
from locant.nets.training import Task
from locant.nets.unified import Output, Sizes, UnifiedNetwork, Users
from locant.posts.labels import Examples
from locant.posts.subjects import Subjects
from locant.progress import log

_WITH_METADATA = ("unified", "unified-meta")
_WITH_NETWORK = ("unified", "unified-net")
_BLOCK_TOKENS = 16_000  # read at once when predicting
_SUBJECT_TOKENS = 8  # what a subject's own rows cost besides, in tokens
_WORD_SCALE = 0.6  # large enough for the pre-trained vectors to outlast the first updates


@dataclass(frozen=True)
class Unified(Model):
    settings_type = UnifiedSettings

    cities: Areas
    encoder: Encoder
    network: UnifiedNetwork

    @classmethod
    def presets(cls, kind: str) -> dict[str, dict[str, Any]]:
        return paper.PRESETS[kind]

    @classmethod
    def grid(cls, kind: str) -> dict[str, list[Any]]:
        return paper.NETWORK_GRID

    @classmethod
    def fit(cls, train: Examples, dev: Examples, settings: UnifiedSettings, run: Run) -> Self:
        train, device = train.labelled(), choose_device(run.device)
        cities, city = Areas.cities(train.points, run)
        batches = training_batches(train.subjects, settings)
        links = Links.fit(batches, city, len(cities), settings.least_mentions) if run.kind in _WITH_NETWORK else None
        encoder = Encoder.fit(train.subjects, run.kind in _WITH_METADATA, links, settings)
        with seeded(run.seed):
            model = cls(cities, encoder, _build(encoder, len(cities)))
        users = encoder.read_on_disk(train.subjects)
        model._pretrain(users, run.seed)
        model.network.to(device)
        train_network(model._task(users, city, dev, device), train, settings, run, "Acc@161 {:.1f}%")
        return model

    def believe(self, subjects: Subjects) -> Belief:
        users = self.encoder.read(subjects)
        blocks = (output.logits.softmax(dim=1).numpy() for _, output in self._outputs(users))
        return self.cities.belief(blocks, evidence_in(users))

    def attention(self, subjects: Subjects) -> pl.DataFrame:
        """For section 6.1: each subject's weights in Attention_U and Attention_UN, if this kind has them."""
        return pl.concat(layer_weights(output) for _, output in self._outputs(self.encoder.read(subjects)))

    def explain(self, subjects: Subjects) -> pl.Series:
        users = self.encoder.read(subjects)
        outputs = [output.attention for _, output in self._outputs(users)]
        weights = {name: torch.cat([output[name] for output in outputs]).numpy() for name in outputs[0]}
        return reasons(users, weights, self.encoder)

    def state(self) -> State:
        return State(arrays_of(self.network), self.cities.tables() | self.encoder.tables())

    @classmethod
    def restore(cls, state: State, kind: str, settings: UnifiedSettings, places: Places) -> Self:
        cities, encoder = Areas.restore(state, places), Encoder.restore(state, settings)
        with torch.device("meta"):
            network = _build(encoder, len(cities))
        load_arrays(network, state.arrays)
        return cls(cities, encoder, network)

    def _outputs(self, users: Users) -> Iterator[tuple[Users, Output]]:
        """The network's output for consecutive blocks of users, small enough to bound its memory."""
        device = self.network.fc_u.weight.device
        quick = self.encoder.settings.bfloat16_prediction and has_bfloat16(device)
        cost = users.messages.starts[users.timeline_starts] + _SUBJECT_TOKENS * np.arange(len(users) + 1)
        cost += sum(lists.starts for lists in (*users.profile, users.links) if lists is not None)
        for rows in np.split(np.arange(len(users)), np.flatnonzero(np.diff(cost[:-1] // _BLOCK_TOKENS)) + 1):
            block = users.take(rows)
            with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=quick):
                output = self.network(block)
            yield block, output

    def _pretrain(self, users: Users, seed: int) -> None:
        settings, words, links = self.encoder.settings, self.encoder.words, self.encoder.links
        if settings.word_epochs and len(words) > 2:
            log.info("Pre-training vectors for %s words.", f"{len(words.tokens):,}")
            vectors = word_vectors(
                [users.messages, *users.profile], words, settings.word_size, settings.word_epochs, seed
            )
            self.network.words.weight.data[1:] = _WORD_SCALE * torch.from_numpy(vectors)
        if links and settings.line_samples != 0:
            log.info("Pre-training vectors for %s users.", f"{len(links.users):,}")
            vectors = links.user_vectors(settings.fc_units, settings.line_samples, seed)
            self.network.users.weight.data[:] = torch.from_numpy(vectors)

    def _task(self, users: Users, city: np.ndarray, dev: Examples, device: torch.device) -> Task[np.ndarray]:
        settings, network = self.encoder.settings, self.network
        size = settings.batch or int(np.clip(len(users) // 100, 16, 256))
        centres = self.cities.sites.points
        dev_users, dev_city = self.encoder.read_on_disk(dev.subjects), nearest(centres, dev.points)

        def batches(generator: np.random.Generator, epoch: int) -> list[np.ndarray]:
            for optimiser, rate in zip(optimisers, (settings.learning_rate, settings.embedding_rate), strict=True):
                optimiser.param_groups[0]["lr"] = rate * settings.rate_decay**epoch
            return np.array_split(generator.permutation(len(users)), -(-len(users) // size))

        def loss(rows: np.ndarray) -> torch.Tensor:
            logits = network(users.take(rows)).logits
            return torch.nn.functional.cross_entropy(logits, torch.from_numpy(city[rows]).to(device))

        def dev_score() -> float:
            likeliest, of_truth, done = [], 0.0, 0
            for block, output in self._outputs(dev_users):
                probabilities = output.logits.softmax(dim=1).cpu().numpy()
                likeliest.append(probabilities.argmax(axis=1))
                of_truth += float(probabilities[np.arange(len(block)), dev_city[done : done + len(block)]].sum())
                done += len(block)
            hits = (km(centres[np.concatenate(likeliest)], dev.points) <= HIT_KM).sum()
            # A small dev set often gives equal counts. The true cities' probability, far less than a hit, breaks ties.
            return 100 * (hits + 0.001 * of_truth / done) / done

        optimisers: list[torch.optim.Optimizer] = [
            # Adam's weight decay is the gradient of the L2 penalty α Σw² / 2.
            torch.optim.Adam(network.layers(), settings.learning_rate, weight_decay=settings.alpha, fused=True),
            torch.optim.SparseAdam(network.embeddings(), settings.embedding_rate),
        ]
        return Task(
            network=network,
            optimisers=optimisers,
            batches=batches,
            loss=loss,
            dev_score=dev_score,
            bfloat16=settings.bfloat16,
        )


def _build(encoder: Encoder, cities: int) -> UnifiedNetwork:
    settings = encoder.settings
    sizes = Sizes(
        words=len(encoder.words),
        cities=cities,
        timezones=len(encoder.timezones or ()),
        users=len(encoder.links.users) if encoder.links else 0,
        word_size=settings.word_size,
        rnn_units=settings.rnn_units,
        attention_size=settings.attention_size,
        fc_units=settings.fc_units,
    )
    return UnifiedNetwork(sizes, settings.dropout)
