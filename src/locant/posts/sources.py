"""What a caller may hand over as input, and which files or frames that comes to."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

import polars as pl

from locant.errors import LocantError
from locant.posts.cells import frame_of_values
from locant.posts.tally import printable
from locant.progress import log


@runtime_checkable
class PandasFrame(Protocol):
    def reset_index(self) -> Any: ...
    def itertuples(self) -> Any: ...


_One: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | PandasFrame
Source: TypeAlias = _One | Sequence[_One] | Sequence[Mapping[str, Any]]

STDIN = Path("-")
_ENDINGS = "csv|tsv|tab|txt|json|jsonl|ndjson|js|parquet|pq|xlsx|xlsm|xls|ods|gz|bz2|xz|zst|zip|tar|tgz"
_FILE_NAME = re.compile(rf"(?!.*://)(.*\.({_ENDINGS})|[^\s@#]*[/\\][^\s]*|[^\s@#]*\w\.[a-z]\w{{1,7}}|-)", re.I)
_NOT_DATA = re.compile(
    r"(^|/)([._~]|(readme|license|licence|thumbs\.db|desktop\.ini)[^/]*$)"
    r"|\.(md|html?|pdf|docx?|log|py|r|sh|ipynb|png|jpe?g|gif|webp|svg|ico|mp[34]|mov|css|ttf|woff2?|eot|crc|md5)$",
    re.I,
)
_ARCHIVE_POSTS = re.compile(r"((community-)?tweets?(-part\d+)?|\d{4}_\d\d)\.js", re.I)


class File(NamedTuple):
    path: Path  # `STDIN` for standard input
    named: bool  # false if it was only found in a folder


def resolve(source: Source) -> list[File | pl.DataFrame | Sequence[Mapping[str, Any]]]:
    """Turn any source into files, frames and lists of rows, in order."""
    if isinstance(source, pl.Series) or (hasattr(source, "tolist") and not hasattr(source, "columns")):
        source = list(source)  # type: ignore[arg-type, assignment]
    if isinstance(source, Mapping) and source and all(isinstance(cells, list) for cells in source.values()):
        raise LocantError("Cannot read a dict of columns. Make a frame of it, as in polars.DataFrame(columns).")
    items: list[Any] = list(source) if isinstance(source, list | tuple) else [source]
    if not items:
        raise LocantError("No input was given. Name a file, or pass a table or a list of posts.")
    if all(isinstance(item, Mapping) for item in items):
        return [items]
    if isinstance(source, list | tuple) and _are_texts(items):
        return [frame_of_values({"text": items})]
    return [part for item in items for part in _resolve_one(item)]


def input_files(source: Source) -> list[Path]:
    """The files on disk that `source` reads."""
    items: list[Any] = list(source) if isinstance(source, list | tuple) else [source]
    names = [item for item in items if isinstance(item, str | os.PathLike)]
    if all(isinstance(name, str) for name in names) and not any(_exists(str(name)) for name in names):
        return []
    return [file.path for name in names for file in _files(Path(name)) if file.path != STDIN]


def may_be_data(name: str) -> bool:
    # A personal Twitter archive has scores of scripts besides its tweets, private messages among them.
    other_script = name.endswith(".js") and not _ARCHIVE_POSTS.fullmatch(PurePath(name).name)
    return not (other_script or _NOT_DATA.search(name))


def data_files(names: Sequence[str]) -> list[str]:
    """Of the files in a folder or zip, named from its top with `/`, those that may hold posts, in natural order."""
    names = list(filter(may_be_data, names))
    homes = {name.rpartition("data/")[0] for name in names if re.search(r"(^|/)data/[^/]+\.js$", name)}
    trimmings = tuple(f"{home}assets/" for home in homes)
    names = [name for name in names if not name.startswith(trimmings) and not re.search(r"data/\w+_media/", name)]
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))


def _resolve_one(item: Any) -> Iterator[File | pl.DataFrame]:
    if isinstance(item, str | os.PathLike):
        if item == "":
            raise LocantError("The input's name is empty. Name a file, a folder or a pattern.")
        yield from _files(Path(item))
    elif isinstance(item, pl.DataFrame | pl.LazyFrame):
        yield item.lazy().collect()
    elif isinstance(item, PandasFrame):
        yield _from_pandas(item)
    else:
        raise LocantError(
            f"Cannot read {type(item).__name__} objects. Pass paths, a frame, or a list of rows or of texts."
        )


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Go through Python's own values, since polars' conversion needs pyarrow and stops at mixed columns."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns = {str(name): cells.astype(object).where(cells.notna(), None).tolist() for name, cells in frame.items()}
    return frame_of_values(columns)


def _files(path: Path) -> list[File]:
    if path == STDIN:
        return [File(path, named=True)]
    path = Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        inside = [file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()]
        if names := data_files(inside):
            return [File(path / name, named=False) for name in names]
        raise LocantError(f"{path}: this folder holds no data files. Name the folder or file that has the posts.")
    if os.path.lexists(path):
        return [File(path, named=True)]
    if matches := sorted(glob.glob(str(path), recursive=True)):  # noqa: PTH207
        return list(dict.fromkeys(file for match in matches for file in _files(Path(match))))
    hint = " To give a post's text in Python, put it in a list." if " " in path.name and not path.suffix else ""
    raise LocantError(f"{printable(str(path)[:300])}: no such file or folder. Check the name.{hint}")


def _exists(name: str) -> bool:
    """Whether `name` is a file, a folder, or a pattern that looks like a path and matches something."""
    if os.path.lexists(name := os.path.expanduser(name)):  # noqa: PTH111
        return True
    return bool(_FILE_NAME.fullmatch(name)) and next(glob.iglob(name), None) is not None  # noqa: PTH207


def _are_texts(items: list[Any]) -> bool:
    """Tell a list of posts from a list of paths. Where it could be either, refuse or say which was taken."""
    strings = [item for item in items if isinstance(item, str)]
    if not all(item is None or isinstance(item, str | float) for item in items):
        return False
    names = [item for item in strings if _FILE_NAME.fullmatch(item)]
    if len(names) == len(items):
        return False
    # Among real sentences, "and/or" or a word that happens to name a folder is one more post.
    prose = any(re.search(r"\s", item) and not _FILE_NAME.fullmatch(item) and not _exists(item) for item in strings)
    doubtful = [name for name in names if os.path.isfile(name)] if prose else names or list(filter(_exists, strings))  # noqa: PTH113
    if doubtful:
        raise LocantError(
            f"Cannot tell whether {doubtful[0]!r} is a path or a post. "
            'Give paths as pathlib.Path, or posts as [{"text": ...}].'
        )
    if strings and all(re.fullmatch(r"[\w*-]+", item, re.ASCII) for item in strings):
        log.warning("Reading %r as a post's text, since no file or folder has that name.", strings[0])
    return True
