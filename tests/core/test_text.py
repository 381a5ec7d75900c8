import random
import re

import polars as pl
import pytest

from locant.text.keys import keys
from locant.text.tokens import STABLE, compatible, tokenize
from locant.text.words import phrase_keys


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("RT @Bob: I can’t WAIT!!!", "rt @user : i can't wait !!!"),
        ("see https://t.co/AbC?x=1 or www.example.org", "see ://link or ://link"),
        ("@ann.bsky.social @bo@mas.to a@b.com", "@user @user a@b.com"),
        (":-) <3 :D o_O ^_^ (:", ":-) <3 :d o_o ^_^ (:"),
        ("time:so :dog", "time : so : dog"),
        ("#NYC #são_paulo well-known", "#nyc #são_paulo well-known"),
        ("$5 3.14 10:30 1,000 50% U.S.A. Dr. No", "$5 3.14 10:30 1,000 50% u.s.a. dr. no"),
        ("hi😀😀👍🏽🇧🇷🇺🇸👨‍👩‍👧", "hi 😀 😀 👍🏽 🇧🇷 🇺🇸 👨‍👩‍👧"),
        ("ＴＯＫＹＯ 𝐛𝐨𝐥𝐝 İzmir", "tokyo bold izmir"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("今日は大阪に行く", "今日 は 大阪 に 行く"),
        ("我们在北京", "我们 在 北京"),
        ("ฉันรักกรุงเทพ", "ฉัน รัก กรุงเทพ"),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(pl.Series([text])).to_list() == [tokens.split()]


def test_missing_text_has_no_tokens():
    assert tokenize(pl.Series([None, "", " \u200b"])).to_list() == [[], [], []]


def test_keys_never_change():
    """Saved models hold these numbers."""
    assert keys(pl.Series(["a", "é"])).tolist() == [5718913436695043505, 3366007655283134767]


def test_phrases_match_without_case_accents_or_punctuation():
    key, words = phrase_keys(pl.Series(["São Paulo", "SAO PAULO", "sa\u0303o-paulo", "#SaoPaulo", "San Paulo"]))
    assert len(set(key[:4].tolist())) == 1
    assert key[4] != key[0]
    assert words.tolist() == [2, 2, 2, 1, 2]


def test_skipping_normalisation_changes_no_text():
    everything = [chr(point) for point in range(0x20000) if not 0xD800 <= point < 0xE000]
    stable = re.findall(f"[{STABLE}]", "".join(everything))
    chance = random.Random(0)
    texts = [*everything, *("".join(chance.choices(stable, k=20)) for _ in range(5000)), "e\u0301", "ｶﾞ"]
    assert compatible(pl.Series(texts)).to_list() == pl.Series(texts).str.normalize("NFKC").to_list()


def test_keys_are_the_same_for_a_few_strings_and_for_many():
    strings = pl.Series(["fog", None, "", "東京", "🌧️ é"])
    assert keys(pl.concat([strings] * 1000)).tolist() == keys(strings).tolist() * 1000
