"""What reading left out or could not understand, counted by reason."""

from collections import Counter
from dataclasses import dataclass, field

from locant.errors import LocantError
from locant.progress import log

_EXAMPLES = 3


@dataclass
class Problem:
    count: int = 0
    examples: list[str] = field(default_factory=list)  # each "file, line N"


@dataclass
class Tally:
    """Filled in while an input is read."""

    strict: bool = False
    formats: Counter[str] = field(default_factory=Counter)  # rows read in each
    files: int = 0
    notices: int = 0  # deletions, rate limits, likes and other records that are sound but are not posts
    duplicates: int = 0
    unread: dict[str, Problem] = field(default_factory=dict)  # whole files, by reason
    skipped: dict[str, Problem] = field(default_factory=dict)  # broken records, by reason
    doubts: dict[str, Problem] = field(default_factory=dict)  # values left empty in posts that were kept

    def skip(self, reason: str, where: str, count: int = 1) -> None:
        if self.strict:
            raise LocantError(f"{where}: {reason}. Mend it, or leave out --strict to skip it.")
        _note(self.skipped, reason, where, count)

    def doubt(self, reason: str, where: str, count: int = 1) -> None:
        _note(self.doubts, reason, where, count)

    def pass_over(self, error: LocantError, name: str) -> None:
        if self.strict and isinstance(error, NotPosts):
            raise error
        _note(self.unread, str(error).removeprefix(name).lstrip(":, ").rstrip("."), name, 1)

    def skips(self) -> dict[str, int]:
        return {reason: problem.count for reason, problem in self.skipped.items()}

    def report(self) -> None:
        for reason, problem in self.unread.items():
            log.warning("Skipped %s: %s (%s).", counted(problem.count, "file"), reason, _places(problem))
        for reason, problem in self.skipped.items():
            log.warning("Skipped %s: %s (%s).", counted(problem.count, "record"), reason, _places(problem))
        for reason, problem in self.doubts.items():
            log.warning("In %s: %s (%s).", counted(problem.count, "post"), reason, _places(problem))
        if self.duplicates:
            log.warning("Skipped %s of earlier post ids.", counted(self.duplicates, "duplicate"))
        if self.notices:
            log.info(
                "Skipped %s (deletions, limits and other records without a post).", counted(self.notices, "notice")
            )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _note(problems: dict[str, Problem], reason: str, where: str, count: int) -> None:
    problem = problems.setdefault(reason, Problem())
    problem.count += count
    if len(problem.examples) < _EXAMPLES:
        problem.examples.append(where)


def _places(problem: Problem) -> str:
    return "; ".join(problem.examples + ["…"] * (problem.count > len(problem.examples)))


class NoPosts(LocantError):
    """A file that is empty. Among many, as rotating collectors leave them, it is passed over with a warning."""


class NotPosts(LocantError):
    """A file of something else. It is passed over if it was only found in a folder or zip, and refused if named."""
