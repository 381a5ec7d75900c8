"""A file in the state that it was in."""

import stat
from pathlib import Path
from typing import NamedTuple, Self


class Stamp(NamedTuple):
    path: Path  # absolute
    size: int
    modified_ns: int
    changed_ns: int  # unlike the other time, copying and `touch` cannot set it back

    @classmethod
    def of(cls, path: Path) -> Self | None:
        """None unless it is a regular file."""
        try:
            facts = path.stat()
        except OSError:
            return None
        regular = stat.S_ISREG(facts.st_mode)
        return cls(path.absolute(), facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns) if regular else None

    def holds(self) -> bool:
        """Whether this process, which may be on another machine, finds the same file there."""
        return self.of(self.path) == self
