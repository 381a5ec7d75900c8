"""Which column of a table holds which field."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

import polars as pl

from locant.errors import LocantError
from locant.posts.cells import text_column
from locant.posts.files.origin import Origin, listed, suggestion
from locant.posts.formats.columns import SYNONYMS, key
from locant.posts.formats.combining import combined
from locant.posts.formats.contract import Raw, TableFormat
from locant.posts.options import Reading
from locant.posts.table import FORMULA, SCHEMA, kept
from locant.posts.tally import NotPosts

_KEYS = {field: [key(name) for name in names.split()] for field, names in SYNONYMS.items()}


def score_header(names: Sequence[str], reading: Reading) -> int:
    """How many fields these names would fill, or 0 if they would give neither posts nor profiles."""
    fields = _match(tuple(names), tuple(reading.columns.items()))
    return len(set(fields.values())) if _is_usable(fields) else 0


def no_usable_column(names: Sequence[str], origin: Origin) -> LocantError:
    for field, name in origin.reading.columns.items():
        if name and key(name) not in map(key, names):
            return NotPosts(f"{origin.name}: no column {name!r} to read {field} from. {suggestion(name, names)}")
    return NotPosts(
        f"{origin.name}: no column of text or profile locations among {listed(names)}. "
        "Name one, as in --column text=body, or use --format lines for a file with no header and one post a line."
    )


class Layout:
    """A header, understood.

    Attributes:
        names: The header, with a repeated name numbered: `text`, `text.2`.
        needed: The columns that `apply` reads.
    """

    def __init__(self, header: Sequence[str], origin: Origin, fixed: bool = True) -> None:
        """`fixed` is false for JSON, where a column that is missing here may appear further down."""
        self._origin, reading = origin, origin.reading
        self.names = _numbered(header)
        self._format = _format_of(header, reading)
        self._fields = _match(tuple(self.names), tuple({**self._format.columns, **reading.columns}.items()))
        unfound = [field for field, name in reading.columns.items() if name and field not in self._fields]
        if not _is_usable(self._fields) or (unfound and fixed):
            raise no_usable_column(self.names, origin)
        self._twins = {
            field: [
                name for name, given in zip(self.names, header, strict=True) if _same(given, chosen) and name != chosen
            ]
            for field, chosen in self._fields.items()
            if field not in reading.columns
        }
        self._kept = {name: found for name in reading.keep if (found := _find(name, self.names))}
        origin.offer([*self.names, *self._kept])
        for name in reading.keep:
            if fixed and name not in self._kept and name not in SCHEMA:
                raise LocantError(f"{origin.name}: no column {name!r} to keep. {suggestion(name, self.names)}")
        self.needed = {*self._fields.values(), *self._kept.values(), *(n for ns in self._twins.values() for n in ns)}
        if fixed and not _has_text(self._fields) and (others := [n for n in self.names if n and n not in self.needed]):
            origin.tally.remarks.append(
                f"{origin.name} has no column of text, so it is read as profiles. "
                f"If posts are in {listed(others)}, add --column text=NAME."
            )

    def apply(self, cells: pl.DataFrame, lines: pl.Series, spreadsheet: bool = False) -> Raw:
        """`spreadsheet` says that the cells come from CSV or a workbook."""
        own = self._format.name == "locant"
        if spreadsheet and own:
            cells = cells.select(pl.all().str.replace(f"^'({FORMULA})", "$1"))
        elif spreadsheet:
            cells = cells.select(pl.all().str.replace_all("\r\n", "\n", literal=True))
        carried = [cells[column].alias(kept(name)) for name, column in self._kept.items()]
        if spreadsheet:
            carried = [column.replace("", None) for column in carried]
        fields = self._format.mend(pl.DataFrame([self._field(cells, field, lines) for field in self._fields]))
        return Raw(self._format.name, pl.DataFrame([*combined(fields.to_dict()), lines, *carried]), finished=own)

    def _field(self, cells: pl.DataFrame, field: str, lines: pl.Series) -> pl.Series:
        column = cells[self._fields[field]]
        for twin in self._twins.get(field, ()):
            first, second = (text_column(one).str.strip_chars().replace("", None) for one in (column, cells[twin]))
            if (differ := first != second).any():
                raise LocantError(
                    f"{self._origin.at(lines[differ.arg_max() or 0])}: the header has {self._fields[field]!r} twice, "
                    f"with different values. Choose with --column {field}={self._fields[field]} or {field}={twin}."
                )
            column = first.fill_null(second)
        return column.alias(field)


def _format_of(header: Sequence[str], reading: Reading) -> TableFormat:
    from locant.posts.formats.known import FORMATS  # some of which read through this module

    tables = [format for format in FORMATS.values() if isinstance(format, TableFormat)]
    names = set(map(key, header))
    named = (format for format in tables if format.name == reading.format)
    return next(named, None) or next(format for format in tables if format.recognises(names))


@lru_cache(maxsize=256)
def _match(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> dict[str, str]:
    """Field to column. `chosen` overrides the synonyms, and takes its columns away from the table's other fields."""
    fields = {field: found for field, name in chosen if name and (found := _find(name, names))}
    taken = {column for field, column in fields.items() if field in SCHEMA}
    by_key = {key(name): name for name in reversed(names) if name not in taken}
    settled = {field for field, _ in chosen}
    if "text" in settled:
        settled |= {"full_text", "reposted_text", "reposted_full_text"}
    for field, keys in _KEYS.items():
        if field not in settled and (name := next((by_key[k] for k in keys if k in by_key), None)):
            fields[field] = name
    # Beside a profile, these are more likely counts.
    if not _is_usable(fields) and (name := by_key.get("tweets") or by_key.get("posts")):
        fields["text"] = name
    if fields.get("clock") == fields.get("created_at"):
        fields.pop("clock", None)
    if not _has_text(fields) and key(fields.get("post_id", "")) in ("", "id", "idstr") and "post_id" not in settled:
        # In a file of profiles the id is the user's, and the date is the account's.
        if own_id := fields.pop("post_id", None):
            fields.setdefault("user_id", own_id)
        if "created_at" not in settled:
            fields.pop("created_at", None)
    return fields


def _has_text(fields: Mapping[str, str]) -> bool:
    return "text" in fields or "full_text" in fields


def _is_usable(fields: Mapping[str, str]) -> bool:
    described = "description" in fields or "timezone" in fields
    return _has_text(fields) or "location" in fields or (described and ("user_id" in fields or "handle" in fields))


def _find(name: str, names: Sequence[str]) -> str | None:
    return name if name in names else next((other for other in names if key(name) and key(other) == key(name)), None)


def _same(name: str, other: str) -> bool:
    return name.strip().casefold() == other.casefold()


def _numbered(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for given in header:
        name = stem = given.strip().lstrip("\ufeff")
        while name in names:
            seen[stem] += 1
            name = f"{stem}.{seen[stem] + 1}"
        names[name] = None
    return list(names)
