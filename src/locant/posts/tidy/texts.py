"""Texts, reposts and mentions."""

import html
import re
from html.entities import html5

import polars as pl

from locant.posts.cells import text_column

_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|([A-Za-z][A-Za-z0-9]{1,31}));")
_FEW = 50  # texts, below which the fixed cost of calling polars outweighs its speed
_COMMON = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'"}

_NAME = r"[A-Za-z0-9_]+"
_DOMAIN = r"(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}"
# Mastodon's name@server, a Bluesky domain, or Twitter's bare name. With one dot only, "@name.Thanks" is likelier.
_HANDLE = rf"{_NAME}@{_DOMAIN}|[A-Za-z0-9-]+\.{_DOMAIN}|{_NAME}"
_BEFORE = r"(?:^|[^A-Za-z0-9_/@]|\bRT)"  # what stands before the @ of an e-mail address or a link does not count
_REPOST = rf"^RT @({_NAME}(?:@{_DOMAIN})?|{_DOMAIN}):(?:\s+|$)"
_LISTED_HANDLE = r"\w[\w.@-]*"


def trimmed(cells: pl.Expr) -> pl.Expr:
    cells = cells.str.replace_all("\0", "", literal=True).str.strip_chars()
    return cells.replace("", None)


def as_handle(cells: pl.Expr) -> pl.Expr:
    return cells.str.strip_chars().str.strip_chars_start("@").str.to_lowercase()


def decode_entities(text: str) -> str:
    """Decode entities that end in a semicolon. `html.unescape` alone would also take the &reg out of &region."""
    return _ENTITY.sub(lambda found: html5.get(f"{found[1]};", found[0]) if found[1] else html.unescape(found[0]), text)


def decoded(texts: pl.Series) -> pl.Series:
    if len(texts) < _FEW:
        return pl.Series(texts.name, [text and decode_entities(text) for text in texts.to_list()], pl.String)
    escaped = texts.str.contains("&", literal=True).arg_true()
    if escaped.is_empty():
        return texts
    some = texts.gather(escaped)
    plain = some.str.replace_many(_COMMON)
    rare = some.str.replace_many(list(_COMMON), [""]).str.contains(_ENTITY.pattern).arg_true()
    if not rare.is_empty():
        plain = plain.scatter(rare, [decode_entities(text) for text in some.gather(rare)])
    return texts.clone().scatter(escaped, plain)


def split_reposts(text: pl.Series, flag: pl.Series | None, reposted: pl.Series | None) -> dict[str, pl.Series]:
    """Settle `is_repost`, and move the name in a repost's "RT @name: " from `text` to `reposted`."""
    prefixed = text.str.starts_with("RT @")
    if not prefixed.any():
        return {} if flag is None else {"is_repost": flag.fill_null(False)}
    typed = pl.col("text").str.extract(_REPOST)
    known = pl.lit(None, pl.String) if reposted is None else pl.lit(reposted)
    is_repost = typed.is_not_null() if flag is None else pl.lit(flag).fill_null(typed.is_not_null())
    # The reposted text may itself start with a prefix that its author typed, and that one stays.
    wrapper = is_repost & (known.is_null() | (as_handle(known) == as_handle(typed)))
    settled = text.to_frame("text").select(
        text=pl.when(wrapper).then(pl.col("text").str.replace(_REPOST, "").replace("", None)).otherwise("text"),
        is_repost=is_repost,
        reposted=pl.coalesce(known, pl.when(is_repost).then(typed)),
    )
    return settled.to_dict()


def listed_handles(cells: pl.Series) -> pl.Series:
    """Read a column of mentions: lists, or text such as `a b`, `["@a", "@b"]` or Twitter's entities."""
    if cells.dtype == pl.List(pl.String):
        return cells
    cell = pl.col("cell")
    entities = cell.str.extract_all(r"""(?:screen_name|username|acct)['"]: ?['"]@?""" + _LISTED_HANDLE)
    handles = (
        pl.when(cell.str.contains("{", literal=True))
        .then(entities.list.eval(pl.element().str.replace(r"""^.*['"]""", "")))
        # A number is a count of mentions, and then the text has to tell.
        .when(~cell.str.contains(r"(?i)^\s*(?:[0-9.]*|na|nan|none|null|true|false)\s*$"))
        .then(cell.str.replace(r"^c\(", "").str.extract_all(_LISTED_HANDLE))
    )
    return text_column(cells).to_frame("cell").select(handles).to_series()


def mentions(given: pl.Series | None, columns: dict[str, pl.Series], rows: int) -> pl.Series:
    """The distinct handles of each post: the reposted author, then those given, or else those in the text."""
    text, reposted = columns.get("text"), columns.get("reposted")
    sources = [] if given is None else [pl.lit(given)]
    if text is not None and (given is None or given.has_nulls()):
        unlisted = text if given is None else text.zip_with(given.is_null(), text.clear(rows))
        if unlisted.str.contains("@", literal=True).any():
            sources.append(_in_text(pl.lit(unlisted), columns.get("handle")))
    none = _NO_ONE.new_from_index(0, rows)
    if not sources and reposted is None:
        return none
    handles = pl.coalesce(*sources, pl.lit(none))
    if reposted is not None:
        handles = pl.concat_list(pl.lit(reposted), handles)
    return pl.select(handles.list.eval(_AS_HANDLES).list.unique(maintain_order=True)).to_series()


def _in_text(text: pl.Expr, authors: pl.Series | None) -> pl.Expr:
    found = text.str.extract_all(f"{_BEFORE}@(?:{_HANDLE})")
    if authors is not None and (on_bluesky := authors.str.contains(f"^{_DOMAIN}$")).any():
        found = pl.when(on_bluesky).then(text.str.extract_all(f"{_BEFORE}@(?:{_DOMAIN})")).otherwise(found)
    return found.list.eval(_AFTER_THE_AT)


_NO_ONE = pl.Series([[]], dtype=pl.List(pl.String))
_AFTER_THE_AT = pl.element().str.replace("^[^@]*@", "")
_AS_HANDLES = as_handle(pl.element()).filter(as_handle(pl.element()) != "")
