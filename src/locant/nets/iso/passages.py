"""What the encoders read: token ids, with no padding."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from locant.ragged import take_rows

LONGEST = 256  # tokens of one passage


@dataclass(frozen=True)
class Passages:
    """One field of a batch of subjects.

    Passage j is `ids[starts[j]:starts[j + 1]]`. Subject i has the passages from `owned[i]` up to `owned[i + 1]`.
    """

    ids: np.ndarray
    starts: np.ndarray
    owned: np.ndarray

    def __len__(self) -> int:
        return len(self.owned) - 1

    def take(self, subjects: np.ndarray) -> Self:
        owned, passages = take_rows(self.owned, subjects)
        starts, tokens = take_rows(self.starts, passages)
        return type(self)(self.ids[tokens], starts, owned)


Fields = dict[str, Passages]


def take(fields: Fields, subjects: np.ndarray) -> Fields:
    return {name: passages.take(subjects) for name, passages in fields.items()}
