import logging

import numpy as np
import polars as pl

import locant
from locant.geo.distance import Points, km
from locant.posts.read import read_posts
from locant.posts.subjects import subjects_of

QUICK = {"epochs": 3}


def hits(rows, posts, key="user_id"):
    truth = rows.join(posts.unique(key).select("lat", "lon", id=key), on="id", suffix="_true")
    points = (Points(truth[f"lat{end}"].to_numpy(), truth[f"lon{end}"].to_numpy()) for end in ("", "_true"))
    return (km(*points) <= 161).mean()


def test_it_learns_what_the_built_in_model_cannot_know(pooled, newcomers):
    assert hits(locant.predict(newcomers, pooled), newcomers) > hits(locant.predict(newcomers), newcomers) + 0.03


def test_the_same_seed_gives_the_same_model_in_any_order_of_rows(pooled, invented):
    again = locant.train(invented.sample(fraction=1, shuffle=True, seed=0)).model.state()
    first = pooled.model.state()
    assert all(np.array_equal(array, again.arrays[name]) for name, array in first.arrays.items())
    assert all(table.equals(again.tables[name]) for name, table in first.tables.items())


def test_a_user_with_one_geotag_in_fifty_is_trained_on_all_fifty(caplog):
    homes = {"quibbly": (59.91, 10.75), "zorpish": (-12.05, -77.04)}
    rows = [
        {"user_id": f"{word}{user}", "text": "x", "lat": lat, "lon": lon}
        if post == 0
        else {"user_id": f"{word}{user}", "text": f"{word}{post}"}
        for word, (lat, lon) in homes.items()
        for user in range(25)
        for post in range(50)
    ]
    with caplog.at_level(logging.INFO, "locant"):
        model = locant.train([*rows, {"user_id": "nobody", "text": "x"}], settings=QUICK | {"letters": 0})
    assert "50 labelled and 1 unlabelled users" in caplog.text
    asked = [f"{word}{post}" for word in homes for post in range(1, 50)]
    assert locant.predict(asked, model)["city"].to_list() == ["Oslo"] * 49 + ["Lima"] * 49


def test_prolific_authors_do_not_make_a_post_level_model_overconfident():
    """Each author has words of their own, which give their other posts away and say nothing of anyone else."""
    cities = locant.synth(400, posts=1, geotagged=1).select("lat", "lon").rows()
    random = np.random.default_rng(0)

    def posts(authors, each):
        rows = []
        for author in authors:
            habits, (lat, lon) = random.choice(300, 6), cities[author]
            for post in range(each):
                text = " ".join(f"w{word}" for word in random.choice(habits, 3))
                rows.append(
                    {"user_id": str(author), "post_id": f"{author}-{post}", "text": text, "lat": lat, "lon": lon}
                )
        return pl.DataFrame(rows)

    model, new = locant.train(posts(range(60), 200), level="post", settings=QUICK), posts(range(60, 400), 2)
    rows = locant.predict(new, model)
    assert rows["p161"].mean() < hits(rows, new, "post_id") + 0.12  # a leak gives 0.8; few authors give some noise
    assert rows["p161"].max() < 0.5


def test_places_and_fields_that_training_lacked_are_still_read():
    posts = locant.synth(900, seed=3, posts=3).filter(pl.col("lang") == "de").drop("location")
    model = locant.train(posts, settings=QUICK)
    row = locant.predict([{"text": "", "location": "Lagos, Nigeria", "lang": "en"}], model).row(0, named=True)
    assert row["city"] == "Lagos"


def test_an_input_from_elsewhere_leans_on_the_built_in_model(caplog):
    world = locant.synth(1200, seed=3, posts=3, geotagged=1)
    model, others = locant.train(world.filter(lang="de"), settings=QUICK), world.filter(pl.col("lang") != "de")
    rows = locant.predict(others, model)
    assert "from elsewhere" in caplog.text
    assert hits(rows, others) > hits(locant.predict(others), others) - 0.05


def test_unlabelled_authors_teach_local_words(newcomers):
    world = locant.synth(1500, seed=4, posts=5, geotagged=1)
    few = pl.col("user_id").is_in(world["user_id"].unique().sort().head(80).implode())
    posts, hidden = world.with_columns(pl.when(few).then(pl.col("lat", "lon"))), newcomers.drop("location")
    alone, helped = (locant.train(posts, settings={"unlabelled": use}) for use in (False, True))
    assert hits(locant.predict(hidden, helped), newcomers) > hits(locant.predict(hidden, alone), newcomers) + 0.02


def test_it_trains_with_no_geotags_at_all(newcomers):
    model = locant.train(locant.synth(1500, seed=4, posts=5, geotagged=0), settings=QUICK)
    assert model.card.labels_guessed
    assert hits(locant.predict(newcomers, model), newcomers) > hits(locant.predict(newcomers), newcomers) + 0.03


def test_a_shareable_copy_has_no_handles_and_no_small_counts(pooled):
    mention = [{"text": "@news0_1 @news3_2 @news5_0"}]
    shared = pooled.model.shareable()
    assert "network" in locant.predict(mention, pooled)["evidence"].item()
    assert not shared.believe(subjects_of(read_posts(mention), "user")).evidence["network"].any()
    assert shared.parts.lexicon.authors.min() >= 5
    lone = np.flatnonzero(pooled.model.parts.authors == 1)
    assert len(lone) and (shared.parts.authors[lone] != 1).all()


def test_a_box_centre_is_named_after_the_city_that_its_authors_name():
    def town(name, location, lat, lon, users):
        ids = [f"{name}{number}" for number in range(users)]
        return pl.DataFrame({"user_id": ids, "text": name, "location": location, "lat": lat, "lon": lon})

    # The first point is nearest to Nova Iguaçu. The last is in Niterói, though some there write Rio too.
    posts = [town("rio", "Rio de Janeiro, Brasil", -22.91, -43.44, 60), town("porto", "Porto", 41.15, -8.61, 60)]
    model = locant.train(pl.concat([*posts, town("bay", "Rio de Janeiro", -22.88, -43.09, 30)]))
    rows = locant.predict(pl.DataFrame({"text": ["rio", "bay"]}), model)
    assert rows.select("city", "lat", "lon").rows() == [("Rio de Janeiro", -22.91, -43.44), ("Niterói", -22.88, -43.09)]


def test_a_word_or_handle_is_evidence_from_the_field_where_it_was_written():
    def town(word, lat, lon):
        ids = [f"{word}{number}" for number in range(60)]
        return pl.DataFrame({"user_id": ids, "text": f"{word} @{word}_news", "lat": lat, "lon": lon})

    model = locant.train(pl.concat([town("zorble", 41.15, -8.61), town("quangle", 38.72, -9.14)]))
    rows = locant.predict(pl.DataFrame({"text": "", "description": ["zorble", "@Zorble_News", "quangle"]}), model)
    assert rows.select("city", "evidence").rows() == [
        ("Porto", "description"),
        ("Porto", "network"),
        ("Lisbon", "description"),
    ]


def test_the_fast_preset_learns_and_explains(invented, newcomers):
    fast = locant.train(invented, preset="fast")
    assert locant.evaluate(newcomers, fast)["acc161"] > locant.evaluate(newcomers)["acc161"]
    row = locant.predict(pl.DataFrame({"text": ["Hello from Leeds"]}), fast, explain=True)
    assert "leeds" in [reason["piece"] for reason in row["explanation"][0]]
