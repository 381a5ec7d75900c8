"""MADCEL-B (section 5.1.2; Rahimi et al., ACL 2015): regions spread over the mention network, with dongles."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.sparse import block_array, csr_array, vstack

from locant.belief.belief import Belief
from locant.geo.kd_regions import kd_regions
from locant.geo.places import Places
from locant.models.contract import Model, Run, State
from locant.models.miura import paper
from locant.models.miura.adsorption import adsorb
from locant.models.miura.mentions import home_areas, matches, mentions_of, own_keys
from locant.models.miura.regression import Regression
from locant.models.miura.settings import MadcelSettings, RegressionSettings
from locant.posts.labels import Examples
from locant.posts.subjects import Subjects


@dataclass(frozen=True)
class Madcel(Model):
    """`homes` has the `key` and `area` of each training author, and `mentions` their `source` and `target` keys, in
    order of target. After a survey, `scores` has a row of region scores for each of the sorted keys in `surveyed`.
    """

    settings_type = MadcelSettings

    text: Regression
    settings: MadcelSettings
    homes: pl.DataFrame
    mentions: pl.DataFrame
    surveyed: np.ndarray | None = None
    scores: csr_array | None = None

    @classmethod
    def presets(cls, kind: str) -> dict[str, dict[str, Any]]:
        return paper.PRESETS[kind]

    @classmethod
    def grid(cls, kind: str) -> dict[str, list[Any]]:
        return paper.MADCEL_GRID

    @classmethod
    def fit(cls, train: Examples, dev: Examples, settings: MadcelSettings, run: Run) -> Self:
        train = train.labelled()
        text = Regression.fit(train, dev, settings, run)
        area, _ = kd_regions(train.points, settings.final_bucket(run.kind, len(train)))
        own = own_keys(train.subjects, training=True)
        mentions = mentions_of(train.subjects, own).drop("subject").unique().sort("target", "source")
        return cls(text, settings, home_areas(own, area), mentions)

    def adjusted(self, settings: MadcelSettings) -> Self | None:
        """This model under other settings, if they differ only in how labels spread. It saves `tune` the training."""
        same = all(
            getattr(settings, name) == getattr(self.settings, name) for name in RegressionSettings.__struct_fields__
        )
        return replace(self, settings=settings) if same else None

    def survey(self, batches: Iterable[Subjects]) -> Self:
        """Spread the training users' regions over the network that they form with the whole input."""
        dongles, mentions = zip(*map(self._dongles_and_mentions, batches), strict=True)
        # An author's posts share one node, so at post level each post's dongle has a share of the weight.
        guesses = pl.concat(dongles).sort("key", "area", "weight")
        guesses = guesses.with_columns(pl.col("weight") / pl.len().over("key"))
        newcomers = guesses["key"].unique(maintain_order=True)
        # A training user who is also in the input is located afresh, without their known region.
        homes = self.homes.filter(~pl.col("key").is_in(newcomers.implode()))
        nodes = pl.concat([homes["key"], newcomers])
        edges = collapsed_network(nodes, pl.concat([self.mentions, *mentions]).unique(), self.settings.celebrity)

        linked = np.flatnonzero(np.diff(edges.indptr))
        wanted = np.flatnonzero(linked >= len(homes))
        surveyed = nodes.to_numpy()[linked[wanted]]
        if not len(wanted):
            return replace(self, surveyed=surveyed, scores=csr_array((0, len(self.text.areas)), dtype=np.float32))
        guess, user = matches(surveyed, guesses["key"].to_numpy())
        weight, count = guesses["weight"].to_numpy()[guess], len(guess)
        ties = csr_array((weight, (wanted[user], np.arange(count))), (len(linked), count))
        graph = block_array([[edges[linked][:, linked], ties], [ties.T, None]], format="csr")
        seeds = vstack(
            [
                self._one_hot(homes["area"].to_numpy()[linked[: -len(wanted)]]),
                csr_array((len(wanted), len(self.text.areas))),
                self._one_hot(guesses["area"].to_numpy()[guess]),
            ],
            "csr",
        )
        scores = adsorb(graph, seeds, self.settings.mu1, self.settings.mu2, self.settings.mu3, wanted)
        return replace(self, surveyed=surveyed, scores=scores)

    def believe(self, subjects: Subjects) -> Belief:
        own = own_keys(subjects)
        if self.surveyed is None or self.scores is None:
            scores = self._neighbours_regions(subjects, own)
        else:
            pairs = matches(self.surveyed, own)
            scores = (
                csr_array((np.ones(len(pairs[0]), np.float32), pairs), (len(own), len(self.surveyed))) @ self.scores
            )
        blocks, evidence = self.text.read(subjects)
        return self.text.areas.belief(_blend(blocks, scores), evidence | {"network": np.diff(scores.indptr) > 0})

    def state(self) -> State:
        state = self.text.state()
        state.tables |= {"homes": self.homes, "mentions": self.mentions}
        return state

    @classmethod
    def restore(cls, state: State, kind: str, settings: MadcelSettings, places: Places) -> Self:
        text = Regression.restore(state, kind, settings, places)
        return cls(text, settings, state.tables["homes"].rechunk(), state.tables["mentions"].rechunk())

    def _dongles_and_mentions(self, subjects: Subjects) -> tuple[pl.DataFrame, pl.DataFrame]:
        own = own_keys(subjects)
        tops = [(block.argmax(axis=1), block.max(axis=1)) for block in self.text.read(subjects)[0]]
        area, weight = map(np.concatenate, zip(*tops, strict=True))
        dongles = pl.DataFrame({"key": own, "area": area, "weight": weight})
        return dongles, mentions_of(subjects, own).drop("subject").unique()

    def _neighbours_regions(self, subjects: Subjects, own: np.ndarray) -> csr_array:
        """With no survey, a subject has only its links to training users: a vote for the region of each."""
        said = mentions_of(subjects, own).unique()
        subject, target = said["subject"].to_numpy(), said["target"].to_numpy()
        sources, targets = self.mentions["source"].to_numpy(), self.mentions["target"].to_numpy()
        mentioners = np.searchsorted(targets, target, "right") - np.searchsorted(targets, target, "left")
        ordinary = mentioners < self.settings.celebrity
        asker = np.concatenate([subject[ordinary], np.arange(len(own))])
        row, mention = matches(targets, np.concatenate([target[ordinary], own]))
        links = pl.DataFrame({"subject": np.append(subject, asker[row]), "key": np.append(target, sources[mention])})
        links = links.filter(links["key"].to_numpy() != own[links["subject"]]).unique()
        link, home = matches(self.homes["key"].to_numpy(), links["key"].to_numpy())
        cells = links["subject"].to_numpy()[link], self.homes["area"].to_numpy()[home]
        return csr_array((np.ones(len(link), np.float32), cells), (len(own), len(self.text.areas)))

    def _one_hot(self, area: np.ndarray) -> csr_array:
        return csr_array((np.ones(len(area)), area, np.arange(len(area) + 1)), (len(area), len(self.text.areas)))


def collapsed_network(nodes: pl.Series, mentions: pl.DataFrame, celebrity: int) -> csr_array:
    """Binary edges between nodes where one mentions the other, or both mention a handle that is not a celebrity."""
    number = nodes.rename("key").to_frame().with_row_index("node")
    mentions = mentions.join(number, left_on="source", right_on="key")
    ordinary = mentions.filter(pl.len().over("target").is_between(2, celebrity))
    direct = mentions.join(number, left_on="target", right_on="key")
    pairs = pl.concat(part.select("node", "node_right") for part in (direct, ordinary.join(ordinary, on="target")))
    one, other = pairs.filter(pl.col("node") != pl.col("node_right")).to_numpy().T
    edges = csr_array((np.ones(2 * len(one)), (np.append(one, other), np.append(other, one))), (len(nodes), len(nodes)))
    edges.data[:] = 1
    return edges


def _blend(text_blocks: Iterable[np.ndarray], scores: csr_array) -> Iterator[np.ndarray]:
    """The network's scores, with some of the text model's doubt. The network's best region stays the likeliest."""
    done = 0
    for text in text_blocks:
        network = scores[done : done + len(text)].toarray()
        done += len(text)
        linked = np.flatnonzero(network.any(axis=1))
        network = network[linked]
        best = network.max(axis=1, keepdims=True)
        # The text adds to a region only a share of its gap to the best, and so can break a tie but never overtake.
        mixed = network + text[linked] * (1.001 * best - network) * 0.999
        text[linked] = mixed / mixed.sum(axis=1, keepdims=True)
        yield text
