"""Writes that either finish or leave what was there before."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from locant.errors import LocantError


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path at which to build a file or folder, and move it to `target` if the block succeeds."""
    target = target.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}.", dir=target.parent))
    except OSError as error:
        raise LocantError(f"{target}: cannot write there ({error.strerror}). Choose another path.") from error
    draft, earlier = scratch / target.name, scratch / f"{target.name}.earlier"
    try:
        yield draft
        if target.is_dir() and not draft.is_dir():
            raise LocantError(f"{target}: this is a folder. Give the name of a file.")
        if target.is_dir():
            # No system call replaces a full folder on every platform, so the old one steps aside first.
            target.rename(earlier)
        draft.replace(target)
    finally:
        if earlier.exists() and not os.path.lexists(target):
            earlier.rename(target)
        shutil.rmtree(scratch, ignore_errors=True)
