import pytest

import locant

CARD = {"years": {"2012": 0.6, "2013": 0.4}, "languages": {"en": 0.9, "pt": 0.1}, "countries": {"US": 1.0}}


@pytest.mark.parametrize(
    ("numbers", "year", "lang", "warning"),
    [
        ({"Chicago": 20, "Tokyo": 5}, 2015, "pt-BR", None),
        ({"Chicago": 20}, 2013, "und", None),
        ({"Tokyo": 3}, 2024, "ja", None),
        ({"Chicago": 20}, 2024, "en", "years (2024 100%) are unlike the training data's (2012 60%, 2013 40%)"),
        ({"Chicago": 20}, 2013, "ja", "languages (ja 100%)"),
        ({"Chicago": 5, "Tokyo": 15}, 2013, "en", "countries (JP 75%, US 25%)"),
    ],
)
def test_only_a_plainly_different_input_is_warned_of(hearsay, residents, caplog, numbers, year, lang, warning):
    posts = residents(numbers, created_at=f"{year}-05-01T00:00:00Z", lang=lang)
    locant.count(posts, hearsay())
    assert "unlike" not in caplog.text
    locant.count(posts, hearsay(**CARD))
    assert caplog.text.count("unlike") == (warning is not None)
    assert (warning or "") in caplog.text
