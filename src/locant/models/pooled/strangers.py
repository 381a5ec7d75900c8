"""Strangers: subjects who are not from where the training authors are.

Training cannot teach a model about them. In an archive from Iowa, everyone who writes "Lagos" is in Iowa. So the
belief is mixed with the built-in one, by how much better the whole world explains the subject's names and language.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from locant.models.evidence.judgement import weigh_named
from locant.models.evidence.named import Named
from locant.models.evidence.posterior import Scores, log_likelihoods, no_scores, spread_out
from locant.models.evidence.prior import Homes, Prior, no_homes
from locant.models.pooled.settings import PooledSettings
from locant.posts.subjects import Subjects
from locant.text.keys import keys

_LEAST_CHANCE = 0.02  # below this, one of the two beliefs is not worth working out
_LEAST_SAMPLE, _MOST_SAMPLE = 200, 2000
_PLAINLY_OTHER = 0.4  # share of strangers


def strangeness(world: Prior, trained: Prior, plain: Scores, homes: Homes) -> np.ndarray:
    """How much likelier the built-in model's scores, `plain`, are in the world than among the training authors."""
    anywhere = log_likelihoods(world, plain, no_homes(len(plain.starts) - 1))
    return np.exp(np.minimum(anywhere - log_likelihoods(trained, plain, homes), 50))


def chances(ratio: np.ndarray, share: float) -> np.ndarray:
    return share * ratio / (share * ratio + 1 - share)


def mixed(
    world: Prior,
    trained: Prior,
    names: tuple[Named, np.ndarray],
    learnt: tuple[Scores, Scores],
    homes: Homes,
    settings: PooledSettings,
) -> Scores:
    """Each subject's weights on nodes. `names` come with the built-in model's dials."""
    if not settings.strangers:
        return spread_out(trained, *learnt, homes, np.ones(len(homes.starts) - 1), settings.coarseness)
    plain = weigh_named(*names).scores
    chance = chances(strangeness(world, trained, plain, homes), settings.strangers)
    chance = np.where(np.abs(chance - 0.5) > 0.5 - _LEAST_CHANCE, chance.round(), chance)
    known = spread_out(trained, *learnt, homes, 1 - chance, settings.coarseness)
    strange = spread_out(world, plain, no_scores(len(chance)), no_homes(len(chance)), chance, settings.coarseness)
    if not len(strange.node):
        return known
    at = np.repeat(known.starts[1:], np.diff(strange.starts))
    return Scores(
        known.starts + strange.starts,
        np.insert(known.node, at, strange.node),
        np.insert(known.value, at, strange.value),
    )


def sampling(batches: Iterable[Subjects], sample: list[Subjects]) -> Iterator[Subjects]:
    """Pass the batches on, and leave in `sample` some subjects that do not depend on the order of the input."""
    for batch in batches:
        sample[:] = [_lowest_keys(Subjects.join([*sample, _lowest_keys(batch)]))]
        yield batch


def share_of_strangers(ratio: np.ndarray) -> float | None:
    """By expectation maximisation, in steps of a tenth. None unless the input is plainly from elsewhere."""
    share = 0.5
    for _ in range(100):
        share = (chances(ratio, share).sum() + 1) / (len(ratio) + 0.05 * len(ratio) + 2)
    return round(share, 1) if len(ratio) >= _LEAST_SAMPLE and share >= _PLAINLY_OTHER else None


def _lowest_keys(subjects: Subjects) -> Subjects:
    return subjects.take(np.argsort(keys(subjects.table["id"]), kind="stable")[:_MOST_SAMPLE])
