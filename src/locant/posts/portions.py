"""Many files, divided into portions that are read at once and kept as parts."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import polars as pl

from locant.posts.crew import Crew
from locant.posts.files.ranges import RANGE_BYTES
from locant.posts.files.stamps import Stamp
from locant.posts.formats import twitter_archive
from locant.posts.inputs import Input, Notes, tidy_chunks
from locant.posts.options import Reading
from locant.posts.shelf import pack
from locant.posts.sources import STDIN, File
from locant.posts.tally import Tally

PORTION_BYTES = RANGE_BYTES // 2  # small files are gathered until they come to this
LARGEST_SENT = 1 << 28  # bytes of a file that a worker is given whole
LARGEST_ANSWER = 1 << 27  # bytes of packed chunks; a worker that has more leaves the file to be streamed
_COMPRESSED = (".gz", ".tgz", ".bz2", ".xz", ".zst", ".zip")
_SHRINKAGE = 8  # what compression does to posts, roughly

Portion = list[tuple[File, Stamp]]
Piece = bytes | Notes  # a portion comes to packed chunks, and then its notes


def read_all(inputs: Sequence[Input], reading: Reading, notes: Notes, crew: Crew) -> Iterator[pl.DataFrame]:
    """The tidy chunks of every input, in order, whoever reads them."""
    files = [given for given in inputs if isinstance(given, File) and given.path != STDIN]
    stamped = [(file, stamp) for file in files if (stamp := Stamp.of(file.path))]
    portions = list(_portions(stamped)) if len(stamped) == len(inputs) else []
    # A lone file is divided further down, if its format allows.
    if len(portions) < 2 or not (crew.parts.folder or _worth_sending(portions, crew)):
        for given in inputs:
            yield from tidy_chunks(given, reading, notes, crew)
        return

    def recipe() -> object:
        # A personal archive's posts take their author from the scripts beside them.
        folders = {stamp.path.parent for _, stamp in stamped}
        scripts = sorted(path for folder in folders for path in folder.glob("*.js"))
        return ascii(reading), list(map(Stamp.of, scripts))

    for piece in crew.parts.resumed(portions, partial(_make, reading, crew), Piece, recipe):
        if isinstance(piece, Notes):
            notes.add(piece)
        else:
            yield pl.read_ipc(piece)


def _portions(files: Portion) -> Iterator[Portion]:
    portion: Portion = []
    size = 0
    for file, stamp in files:
        if portion and size + _unpacked_size(stamp) > PORTION_BYTES:
            yield portion
            portion, size = [], 0
        portion.append((file, stamp))
        size += _unpacked_size(stamp)
    yield portion


def _unpacked_size(stamp: Stamp) -> int:
    return stamp.size * (_SHRINKAGE if stamp.path.suffix.lower() in _COMPRESSED else 1)


def _can_be_sent(portion: Portion) -> bool:
    """Parquet is read about as quickly as a worker's answer would be."""
    return all(stamp.size <= LARGEST_SENT and stamp.path.suffix.lower() != ".parquet" for _, stamp in portion)


def _worth_sending(portions: Iterable[Portion], crew: Crew) -> bool:
    sizes = [_unpacked_size(stamp) for portion in filter(_can_be_sent, portions) for _, stamp in portion]
    return len(sizes) > 1 and crew.helps_with(sum(sizes))


def _make(reading: Reading, crew: Crew, portions: Sequence[Portion]) -> Iterator[Iterable[Piece]]:
    sent = list(filter(_can_be_sent, portions)) if _worth_sending(portions, crew) else []
    answers = crew.read(partial(_answer, reading), sent) if sent else iter(())
    for portion in portions:
        answer = next(answers) if sent and _can_be_sent(portion) else None
        # A portion is one part, so its stretches are not kept as well.
        yield answer or _pieces(portion, reading, crew.without_parts())
    next(answers, None)


def _pieces(portion: Portion, reading: Reading, crew: Crew) -> Iterator[Piece]:
    notes = Notes(Tally(reading.strict))
    for file, stamp in portion:
        yield from map(pack, tidy_chunks(file, reading, notes, crew, stamp.path))
    # A key in JSON can be half a character, which a part could not store.
    notes.offered = {name.encode(errors="replace").decode() for name in notes.offered}
    yield notes


def _answer(reading: Reading, portion: Portion) -> list[Piece] | None:
    """On a worker. None leaves the portion to the caller."""
    if not all(stamp.holds() for _, stamp in portion):
        return None
    pieces, size = [], 0
    for piece in _pieces(portion, reading, Crew(1)):
        pieces.append(piece)
        if isinstance(piece, Notes):
            if twitter_archive.FORMAT.name in piece.tally.formats:
                return None  # its author may be named after its path, which depends on the working folder
        elif (size := size + len(piece)) > LARGEST_ANSWER:
            return None
    return pieces
