"""The file at hand, as its readers see it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches

from locant.posts.crew import Crew
from locant.posts.options import Reading
from locant.posts.tally import Tally

_NAMES_SHOWN = 12
_NAMES_HELD = 2000


@dataclass
class Origin:
    name: str
    reading: Reading
    tally: Tally
    offered: set[str] = field(default_factory=set)  # the input's own column names, of which `keep` may take any
    unit: str = "line"
    crew: Crew = field(default_factory=lambda: Crew(1))

    def at(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"

    def offer(self, names: Iterable[str]) -> None:
        wanted = (*self.reading.keep, *self.reading.columns.values())
        self.offered.update(names if len(self.offered) < _NAMES_HELD else (name for name in names if name in wanted))


def suggestion(name: str, names: Iterable[str]) -> str:
    """The end of a message about a name that is not among `names`."""
    names = list(names)
    if close := get_close_matches(name, names, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from {listed(names)}."


def listed(names: Iterable[str]) -> str:
    shown = [repr(name[:40]) for name in names]
    return ", ".join(shown[:_NAMES_SHOWN] + ["…"] * (len(shown) > _NAMES_SHOWN))
