"""Pieces of evidence that can be counted: words, handles, fields. Each is a key with its kind in the lowest bits."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit

from locant.models.evidence.prose import Prose
from locant.models.pooled.settings import PooledSettings
from locant.models.pooled.spoken import keys_or_zero, plain_words, tokens
from locant.ragged import starts_of
from locant.text.keys import BASE, code_points, scramble
from locant.text.tokens import HANDLE

# With the kind of evidence that each is reported as.
KINDS = {
    "word": "text",  # in any field
    "pair": "text",
    "letters": "text",
    "description word": "description",
    "description pair": "description",
    "location word": "location",
    "location letters": "location",
    "location": "location",
    "timezone": "timezone",
    "language": "language",
    "hour": "time",  # of posting, in UTC
    "favourite": "text",  # a word that the subject uses more than once
    "mention": "network",  # counts where those who mention the same handle live
    "friend": "network",  # counts where the handle's owner lives
    "self": "network",  # the subject's own handle: counts where those who mention it live
    "close": "network",  # a handle that the subject mentions more than once
}
WORD, PAIR, LETTERS, BIO_WORD, BIO_PAIR, PLACE_WORD, PLACE_LETTERS, PLACE = range(8)
ZONE, LANGUAGE, HOUR, FAVOURITE, MENTION, FRIEND, SELF, CLOSE = range(8, len(KINDS))
PLENTIFUL = [PAIR, LETTERS, BIO_PAIR, PLACE_LETTERS]
KIND_MASK = np.uint64(15)

_WIDE = 0x2E80  # from here on, a character counts as two letters
_HOURS = pl.Series([f"{hour}:00 UTC" for hour in range(24)])
_LISTED_HANDLES = (
    pl.first().fill_null("").str.extract_all(HANDLE).list.eval(pl.element().str.slice(1).str.to_lowercase())
)
_EDGE = np.uint64(32)


class Pieces(NamedTuple):
    """Subject i shows the distinct pieces from `starts[i]` up to `starts[i + 1]`."""

    starts: np.ndarray
    key: np.ndarray
    token: np.ndarray  # where in `tokens` it was first met
    tokens: Callable[[], pl.Series]
    profile_ends: np.ndarray  # where the tokens of the location fields end, and those of the descriptions

    def reported_kind(self, items: np.ndarray) -> np.ndarray:
        """A word counts wherever it was written, and is reported as of the field where it was first met."""
        kind, field = kind_of(self.key[items]), np.searchsorted(self.profile_ends, self.token[items], "right")
        return np.where(np.isin(kind, [WORD, LETTERS, FAVOURITE]), np.array([PLACE_WORD, BIO_WORD, WORD])[field], kind)

    def wording(self, items: np.ndarray) -> pl.Series:
        kind, token, tokens = kind_of(self.key[items]), self.token[items], self.tokens()
        first, second = tokens.gather(token), tokens.gather(np.minimum(token + 1, len(tokens) - 1))
        return pl.select(
            pl.when(pl.Series(np.isin(kind, [PAIR, BIO_PAIR])))
            .then(first + " " + second)
            .when(pl.Series(kind >= MENTION))
            .then("@" + first)
            .otherwise(first)
        ).to_series()


def kind_of(key: np.ndarray) -> np.ndarray:
    return (key & KIND_MASK).astype(np.int64)


def counted_as(key: np.ndarray) -> np.ndarray:
    """The piece that showing each of these adds to. One's own handle informs those who mention it, and in reverse."""
    kind = kind_of(key)
    swapped = np.where(kind == FRIEND, SELF, np.where(kind == SELF, FRIEND, kind))
    return key & ~KIND_MASK | swapped.astype(np.uint64)


def pieces_of(prose: Prose, settings: PooledSettings) -> Pieces:
    """Pairs and runs of letters are taken from a subject's newest posts only, until there are `settings.letters`."""
    table, posts, count = prose.subjects.table, prose.subjects.posts, len(prose.subjects)
    own, of_post = np.arange(count), prose.owner[2 * count :]
    spoken, locations = plain_words(prose) if settings.plain_words else tokens(prose)
    # By kind: the values that are one piece as a whole, and their subjects.
    wholes = {
        PLACE: (locations, own),
        ZONE: (table["timezone"], own),
        SELF: (table["handle"], own),
        LANGUAGE: (posts["lang"], of_post),
        HOUR: (_HOURS.gather(posts["created_at"].dt.hour()), of_post),
    }
    listed = table["description"].to_frame().select(_LISTED_HANDLES).to_series()
    mentions = pl.concat([posts["mentions"], listed])
    values = pl.concat([mentions.explode(empty_as_null=False), *(values for values, _ in wholes.values())])
    # A group is the tokens or the mentions of a text, or one whole value. It has a subject, and a kind.
    owners = [own, own, of_post, np.append(of_post, own), *(owner for _, owner in wholes.values())]
    subject = np.concatenate(owners)
    kind = np.repeat([PLACE_WORD, BIO_WORD, WORD, MENTION, *wholes], [len(owner) for owner in owners])
    lengths = np.ones(len(subject), np.int64)
    lengths[: len(prose.owner) + len(mentions)] = np.append(spoken.lengths, mentions.list.len().to_numpy())
    token_key = np.append(spoken.key, keys_or_zero(*code_points(values)))

    letters = 0 if settings.plain_words else settings.letters
    room = 3 * len(token_key) + min(settings.runs[1] * (len(spoken.characters) + len(token_key)), letters * count)
    found = np.zeros(count + 1, np.int64), np.empty(room, np.uint64), np.empty(room, np.int32)
    groups = starts_of(lengths), np.argsort(subject, kind="stable"), subject, kind
    _collect(token_key, spoken.characters, spoken.starts, groups, letters, settings.runs, found)
    starts, key, token = _distinct(*found)
    return Pieces(starts, key, token, lambda: pl.concat([spoken.wording(), values]), groups[0][[count, 2 * count]])


@njit(cache=True, inline="always")
def _put(found: np.ndarray, tokens: np.ndarray, at: int, key: np.uint64, kind: int, token: int) -> int:
    found[at], tokens[at] = key & ~KIND_MASK | np.uint64(kind), token
    return at + 1


@njit(cache=True, nogil=True)
def _collect(
    token_key: np.ndarray,
    characters: np.ndarray,
    token_starts: np.ndarray,
    groups: tuple,
    most_letters: int,
    runs: tuple[int, int],
    pieces: tuple,
) -> None:
    (group_starts, order, subject, kind_of_group), (starts, found, tokens) = groups, pieces
    at, current, letters = 0, -1, 0
    for group in order:
        if subject[group] != current:
            current, letters = subject[group], most_letters
        kind, previous = kind_of_group[group], np.uint64(0)
        for token in range(group_starts[group], group_starts[group + 1]):
            key = token_key[token]
            if not key:
                previous = np.uint64(0)
                continue
            at = _put(found, tokens, at, key, kind, token)
            if kind in (BIO_WORD, PLACE_WORD):
                at = _put(found, tokens, at, key, WORD, token)
            if kind == MENTION:
                at = _put(found, tokens, at, key, FRIEND, token)
            if letters and previous and kind in (WORD, BIO_WORD):
                at = _put(found, tokens, at, scramble(previous * BASE + key), kind + 1, token - 1)
            previous = key
            if not letters or kind not in (WORD, PLACE_WORD):
                continue
            first, end = token_starts[token], token_starts[token + 1]
            # The token stands between two edges, so that its beginning and ending are pieces too.
            for start in range(first - 1, end):
                run, width, position = np.uint64(1), 0, start
                while width < runs[1] and position <= end and letters:
                    character = np.uint64(characters[position]) if first <= position < end else _EDGE
                    run, width, position = run * BASE + character, width + 1 + int(character >= _WIDE), position + 1
                    if width >= runs[0]:
                        at = _put(found, tokens, at, scramble(run), LETTERS if kind == WORD else PLACE_LETTERS, token)
                        letters -= 1
        starts[current + 1] = at


@njit(cache=True, nogil=True)
def _distinct(starts: np.ndarray, found: np.ndarray, tokens: np.ndarray) -> tuple:
    """Keep each subject's first of every key, in place. A mention or a word that comes again is a second piece."""
    size = 2
    while size < 2 * np.diff(starts).max():
        size *= 2
    slots, kept, at = np.full(size, -1), np.zeros_like(starts), 0
    for subject in range(len(starts) - 1):
        for item in range(starts[subject], starts[subject + 1]):
            key = found[item]
            for _ in range(2):
                slot = np.int64(scramble(key) >> np.uint64(1)) & (size - 1)
                while slots[slot] >= kept[subject] and found[slots[slot]] != key:
                    slot = (slot + 1) & (size - 1)
                if slots[slot] < kept[subject]:
                    slots[slot], found[at], tokens[at], at = at, key, tokens[item], at + 1
                    break
                if key & KIND_MASK != MENTION and key & KIND_MASK != WORD:
                    break
                key = key & ~KIND_MASK | np.uint64(CLOSE if key & KIND_MASK == MENTION else FAVOURITE)
        kept[subject + 1] = at
    return kept, found[:at], tokens[:at]
