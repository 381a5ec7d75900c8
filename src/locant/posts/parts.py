"""The finished parts of a job, kept beside its output so that a rerun after a crash can skip them."""

import glob
import hashlib
import os
import shutil
import uuid
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any, Self, TypeVar, get_origin

import msgspec
import numpy as np
import polars as pl

from locant.errors import LocantError
from locant.posts.files.stamps import Stamp
from locant.posts.shelf import pack
from locant.progress import log

Piece = TypeVar("Piece")
Item = TypeVar("Item")


class Parts:
    """Each part is a zip, whose checksums show any damage, named by a digest of all that went into it.

    As a context manager it removes the parts on success, and those of this run on bad input. Otherwise they stay.
    """

    def __init__(self, output: Path | None) -> None:
        """With no `output`, nothing is kept."""
        self._output = output.resolve() if output else None
        self.folder = self._output.with_name(f".{self._output.name}.parts") if self._output else None
        self._written: list[Path] = []

    def __enter__(self) -> Self:
        self._rerun = self.folder is not None and os.path.lexists(self.folder)
        if self.folder and self._rerun and not _is_own_folder(self.folder):
            raise LocantError(f"{self.folder}: this is not a folder of yours. Remove it, or choose another output.")
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if not (self.folder and self._output and self.folder.exists()):
            return
        if error is None:
            shutil.rmtree(self.folder, ignore_errors=True)
            # A killed run also leaves its draft of the output.
            name = glob.escape(self._output.name)
            for draft in self.folder.parent.glob(f".{name}.{'[a-z0-9_]' * 8}") if self._rerun else ():
                if draft.is_dir() and {path.name for path in draft.iterdir()} <= {self._output.name}:
                    shutil.rmtree(draft, ignore_errors=True)
        elif isinstance(error, LocantError):
            with suppress(OSError):
                for path in self._written:
                    path.unlink(missing_ok=True)
                self.folder.rmdir()
        else:
            log.info("The finished parts are in %s. Run the same command again to go on.", self.folder)

    def resumed(
        self,
        items: Sequence[Item],
        make: Callable[[Sequence[Item]], Iterable[Iterable[Piece]]],
        kind: Any,
        recipe: Callable[[], object],
    ) -> Iterator[Piece]:
        """Yield the pieces of each item's part, in order.

        Args:
            make: Given the items whose parts are missing, yields the pieces of each.
            kind: The type of a piece.
            recipe: Gives all that a part depends on besides its item.
        """
        if self.folder is None or len(items) < 2:
            yield from (piece for pieces in make(items) for piece in pieces)
            return
        common = digest(recipe(), _code())
        paths = [self.folder / f"{digest(common, item)}.zip" for item in items]
        whole = list(map(_is_whole, paths))
        if any(whole):
            log.info("Reusing %s of %s parts from an earlier run.", f"{sum(whole):,}", f"{len(items):,}")
        made = iter(make([item for item, found in zip(items, whole, strict=True) if not found]))
        for path, found in zip(paths, whole, strict=True):
            yield from _loaded(path, kind) if found else self._saving(path, next(made))
        next(made, None)  # lets it finish

    def _saving(self, path: Path, pieces: Iterable[Piece]) -> Iterator[Piece]:
        draft = path.with_name(f"{uuid.uuid4().hex}.draft")
        self._written += [draft, path]
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            part = zipfile.ZipFile(draft, "x")
        except OSError as error:
            raise LocantError(f"{self._output}: cannot write there ({error.strerror}). Choose another path.") from error
        with part:
            for number, piece in enumerate(pieces):
                part.writestr(str(number), msgspec.msgpack.encode(piece, enc_hook=_stored))
                yield piece
        draft.replace(path)


def digest(*values: object) -> str:
    """The same for equal values in any process. They may hold frames, arrays, paths and plain objects."""
    return hashlib.sha256(msgspec.msgpack.encode(values, enc_hook=_content)).hexdigest()[:32]


def _content(value: Any) -> object:
    if isinstance(value, pl.DataFrame):
        return str(value.schema), value.hash_rows().to_numpy() if value.width else None
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.str, value.shape, hashlib.sha256(np.ascontiguousarray(value).data).digest()
    return os.fsencode(value) if isinstance(value, Path) else vars(value)


def _code() -> object:
    """Changes with locant's code and data, even where its version does not."""
    files = sorted(path for path in Path(__file__).parents[1].rglob("*.*") if path.parent.name != "__pycache__")
    return list(map(Stamp.of, files)), pl.__version__, np.__version__


def _is_own_folder(path: Path) -> bool:
    """In a shared folder, someone else could have made it, to read the parts or plant some."""
    return path.is_dir() and not path.is_symlink() and (not hasattr(os, "getuid") or path.stat().st_uid == os.getuid())


def _is_whole(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as part:
            return bool(part.namelist()) and part.testzip() is None
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile):
        return False


def _loaded(path: Path, kind: Any) -> Iterator[Any]:
    with zipfile.ZipFile(path) as part:
        for name in part.namelist():
            yield msgspec.msgpack.decode(part.read(name), type=kind, dec_hook=_restored)


def _stored(value: Any) -> object:
    """A frame, or a sparse matrix of rows."""
    if isinstance(value, pl.DataFrame):
        return pack(value)
    return value.data.tolist(), value.indices.tolist(), value.indptr.tolist(), value.shape


def _restored(kind: Any, stored: Any) -> object:
    if kind is pl.DataFrame:
        return pl.read_ipc(stored)
    if get_origin(kind) is Counter:
        return Counter(stored)
    return kind(tuple(stored[:3]), tuple(stored[3]))
