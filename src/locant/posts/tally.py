"""What reading left out or could not understand, counted by reason."""

import re
from collections import Counter
from dataclasses import dataclass, field

from locant.errors import LocantError
from locant.progress import log

_EXAMPLES = 3
# Control characters drive a terminal, and the direction overrides reorder what it shows.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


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
    remarks: list[str] = field(default_factory=list)  # whole sentences

    def add(self, later: "Tally") -> None:
        self.formats.update(later.formats)
        self.files += later.files
        self.notices += later.notices
        self.duplicates += later.duplicates
        self.remarks += later.remarks
        for own, others in ((self.unread, later.unread), (self.skipped, later.skipped), (self.doubts, later.doubts)):
            for reason, other in others.items():
                problem = own.setdefault(reason, Problem())
                problem.count += other.count
                problem.examples = (problem.examples + other.examples)[:_EXAMPLES]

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

    def warnings(self) -> list[str]:
        return self.remarks + [
            f"{verb} {counted(problem.count, noun)}: {reason} ({_places(problem)})."
            for verb, noun, problems in (
                ("Skipped", "file", self.unread),
                ("Skipped", "record", self.skipped),
                ("In", "post", self.doubts),
            )
            for reason, problem in problems.items()
        ]

    def report(self) -> None:
        for line in self.warnings():
            log.warning("%s", printable(line))
        if self.duplicates:
            # Two tables that each number their rows from 1 look like duplicates of one another.
            hint = " If the ids are only row numbers, add --column post_id= to ignore them." * ("table" in self.formats)
            log.warning("Skipped %s of earlier post ids.%s", counted(self.duplicates, "duplicate"), hint)
        if self.notices:
            log.info("Skipped %s (deletions, limits and the like).", counted(self.notices, "notice"))


def printable(text: str) -> str:
    """Spell out the characters that a terminal would act on."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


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
