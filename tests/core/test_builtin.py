import subprocess
import sys

import polars as pl
import pytest

import locant

PLACES = {
    "SAO PAULO": ("São Paulo", "São Paulo"),
    "Albany, N.Y.": ("Albany", "New York"),
    "albany ga": ("Albany", "Georgia"),
    "Newport Beach": ("Newport Beach", "California"),
    "Portland": ("Portland", "Oregon"),
    "Portland, ME": ("Portland", "Maine"),
    "Paris, TX, USA": ("Paris", "Texas"),
    "London, Ontario": ("London", "Ontario"),
    "Pella, Iowa": ("Pella", "Iowa"),
    "Jersey City": ("Jersey City", "New Jersey"),
    "Brooklyn": ("New York City", "New York"),
    "#NewOrleans": ("New Orleans", "Louisiana"),
    "the 6ix": ("Toronto", "Ontario"),
    "305": ("Miami", "Florida"),
    "München": ("Munich", "Bavaria"),
    "Lisboa": ("Lisbon", "Lisbon"),
    "Chicago / Mexico": ("Chicago", "Illinois"),
    "Москва": ("Moscow", "Moscow"),
    "北海道札幌市": ("Sapporo", "Hokkaido"),
    "กรุงเทพมหานคร": ("Bangkok", "Bangkok"),
    "ÜT: -6.214,106.845": ("Jakarta", "Jakarta"),
    "Wyoming, MI": ("Wyoming", "Michigan"),
    "LSU '20": ("Baton Rouge", "Louisiana"),
    "#VisitChicago": ("Chicago", "Illinois"),
    "Earth, Texas": ("Earth", "Texas"),
}


def answers(**columns):
    return locant.predict(pl.DataFrame({"text": ""} | columns))


def test_location_fields():
    rows = answers(location=list(PLACES))
    assert dict(zip(PLACES, rows.select("city", "region").rows(), strict=True)) == PLACES
    assert rows["evidence"].str.contains("location").all()


def test_a_region_wins_over_a_town_of_its_name_elsewhere():
    names = ["Wyoming", "Delaware", "Indiana", "Oregon", "Nevada"]
    assert answers(location=[*names, *(f"{name}, USA" for name in names)])["region"].to_list() == 2 * names


def test_jokes_and_everyday_words_are_not_places():
    assert answers(location=["Earth", "home", "the moon", "Hell", "in my head", "Your heart"])["p161"].max() < 0.2
    assert answers(text=["nice to see you", "reading a book", "come to me or go on"])["p161"].max() < 0.2


def test_no_evidence_gives_the_prior_and_no_city():
    row = answers(text=["…"]).row(0, named=True)
    assert (row["city"], row["region"], row["geonameid"], row["evidence"]) == (None, None, None, "")
    assert row["p161"] < 0.15
    assert row["radius90_km"] > 5000


@pytest.mark.parametrize(
    ("columns", "country"),
    [
        ({"lang": ["pt"]}, "BR"),
        ({"lang": ["in"]}, "ID"),
        ({"text": ["おはようございます"]}, "JP"),
        ({"text": ["bugün hava çok güzel değil mi"]}, "TR"),
        ({"text": ["a ti i ja to ne znamo, pa da vidimo sutra u Zagrebu"]}, "HR"),
        ({"text": ["to i tak nie ma sensu"]}, "PL"),
        ({"text": ["დილა მშვიდობისა"]}, "GE"),
        ({"text": ["so cute ლ(╹◡╹ლ) and it is mine"]}, "US"),
        ({"description": ["🇰🇪"]}, "KE"),
        ({"timezone": ["Australia/Sydney"]}, "AU"),
        ({"location": ["Birmingham"], "timezone": ["London"]}, "GB"),
        ({"location": ["Birmingham"], "timezone": ["Central Time (US & Canada)"]}, "US"),
    ],
)
def test_other_evidence(columns, country):
    assert answers(**columns)["country"].item() == country


def test_inflected_names_and_quarters_in_posts():
    cities = {
        "сегодня в Нижнем Новгороде": "Nizhniy Novgorod",
        "jestem we Wrocławiu": "Wrocław",
        "博多駅です": "Fukuoka",
    }
    cities |= {"sutra sam u Novom Sadu": "Novi Sad", "olen nyt Turussa": "Turku", "bugün izmirdeyim": "İzmir"}
    assert answers(text=list(cities))["city"].to_list() == list(cities.values())


@pytest.mark.parametrize("zone", ["Pacific Time (US & Canada)", "Mountain Time (US & Canada)", "Hawaii", "Quito"])
def test_a_careless_time_zone_does_not_overrule_a_town(zone):
    rows = answers(location=["Le Mars, IA", "Little Rock, AR"], timezone=zone)
    assert rows["city"].to_list() == ["Le Mars", "Little Rock"]


def test_the_location_field_outweighs_the_text():
    row = locant.predict([{"text": "Off to Chicago", "location": "Seattle"}], explain=True).row(0, named=True)
    assert row["city"] == "Seattle"
    assert (row["explanation"][0]["kind"], row["explanation"][0]["piece"]) == ("location", "seattle")


@pytest.mark.parametrize("trained", [False, True])
def test_a_search_term_is_not_evidence(trained, newcomers, pooled, caplog):
    model, searched = pooled if trained else None, newcomers.with_columns(pl.col("text") + " #Manila")
    assert locant.predict(searched, model).equals(locant.predict(newcomers, model))
    assert "'manila'" in caplog.text


def test_a_few_authors_are_too_few_to_tell_a_search_term():
    assert set(answers(text=["Floods in Manila"] * 150)["city"]) == {"Manila"}


def test_torch_is_never_imported():
    code = "import locant, sys; locant.predict(['hello from Lagos']); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
