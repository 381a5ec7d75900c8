"""Split posts into tokens."""

import re

import polars as pl

# Saved with every model. Any change to what `tokenize` returns needs a new version, and the old one kept.
TOKENIZER_VERSION = 1

HANDLE_TOKEN = "@user"
LINK_TOKEN = "://link"

LINK = r"(?i:https?://|www\.)[!-~]+"
HANDLE = r"(?-u:\B)@[A-Za-z0-9_]+(?:(?:[.-][A-Za-z0-9_-]+)*(?:@[A-Za-z0-9-]+)?(?:\.[A-Za-z0-9-]+)*\.[a-z]{2,}(?-u:\b))?"

# Not \w: these three classes keep the vowel signs of Indic scripts inside their words, and leave out the
# variation selectors and keycaps that belong to emoji.
_LETTER = r"[\p{L}\p{N}_\p{M}\u200c--[\ufe0e\ufe0f\u20e3]]"
_PICTURE = r"\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*"
_TOKEN = "|".join(
    [
        HANDLE_TOKEN,
        LINK_TOKEN,
        r"[a-z0-9._+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+",  # e-mail address
        r"\p{Regional_Indicator}{2}",  # flag
        r"[0-9#*]\ufe0f?\u20e3",  # keycap
        rf"{_PICTURE}(?:\u200d{_PICTURE})*",
        r"</?3+\b|>?[:;=]['^-]?(?:[)(\]\[/\\|*$]+|(?:d+|p+|o+|s|3)\b)|[)(]-?[:;=]|\^[_.-]*\^",  # emoticon
        r"[-><*][_.]+[-><*]",
        rf"#{_LETTER}+",
        r"(?:[a-z]\.){2,}|\b(?:mrs?|ms|dr|st|jr|sr|vs)\.",  # abbreviation
        r"[$€£¥]?[0-9]+(?:[.,:/][0-9]+)+%?|[$€£¥][0-9]+|[0-9]+%",  # amount, time or date
        rf"{_LETTER}+(?:['&-]{_LETTER}+)*",
        r"[.?!…]+|-*>+|<-+|-{2,}",
        r"[^\s\p{C}\ufe0f]",
    ]
)
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff]+"
_UNSPACED_RUN = re.compile(f"#?{_UNSPACED}")
_FEW = 100  # texts, below which looking for exceptions costs more than it saves
# Latin, Cyrillic, Arabic, quotation marks, Japanese, Korean and emoji, without their marks and compatibility forms.
STABLE = (
    " -~\n\xc0-\u0131\u014a-\u017e\u0400-\u045f\u0621-\u064a\u200d\u2018-\u201f\u2600-\u27bf\u3001\u3002"
    "\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\uac00-\ud7a3\ufe0f\U0001f1e6-\U0001f1ff\U0001f300-\U0001faff"
)

_NORMALISED = (
    pl.first()
    .fill_null("")
    .str.replace_all(LINK, f" {LINK_TOKEN} ")
    .str.replace_all(HANDLE, f" {HANDLE_TOKEN} ")
    .str.replace_many({"’": "'", "İ": "i"})
    .str.to_lowercase()
)


def compatible(texts: pl.Series) -> pl.Series:
    """In NFKC. That is slow, and most texts have only characters that it never changes."""
    if len(texts) < _FEW:
        return texts.str.normalize("NFKC")
    doubtful = texts.str.contains(f"[^{STABLE}]").arg_true()
    return texts.clone().scatter(doubtful, texts[doubtful].str.normalize("NFKC")) if len(doubtful) else texts


def tokenize(texts: pl.Series) -> pl.Series:
    """A list of tokens for each text, in NFKC and lower case. A missing text has none."""
    clean = compatible(texts.cast(pl.String)).to_frame().select(_NORMALISED).to_series()
    unspaced = clean.str.contains(_UNSPACED).arg_true()
    if len(unspaced):
        from icu4py.breakers import WordBreaker

        def spaced(run: re.Match[str]) -> str:
            return f" {' '.join([run[0]] if run[0].startswith('#') else WordBreaker(run[0], 'und'))} "

        clean = clean.scatter(unspaced, [_UNSPACED_RUN.sub(spaced, text) for text in clean.gather(unspaced)])
    # Given a column of patterns, polars keeps the automaton that it has built. For a lone pattern it starts anew.
    return clean.str.extract_all(pl.Series([_TOKEN]).new_from_index(0, len(clean)))
