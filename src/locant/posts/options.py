"""How to read an input. This module stays light, so that the command line can import it at start-up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Reading:
    """Options for reading posts. The defaults recognise the format and the columns from the content.

    Attributes:
        format: The name of a format, where recognition fails.
        columns: For tables, which of the input's columns holds a field: `{"text": "body"}`. `""` means none does.
        encoding: The encoding of text files.
        strict: Stop at the first broken record, rather than skip and count it.
        keep: Columns of the input to carry along, each under `locant.posts.table.kept(name)`.
    """

    format: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str = "utf-8"
    strict: bool = False
    keep: Sequence[str] = ()


DEFAULTS = Reading()
