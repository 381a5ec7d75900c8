"""What people use instead of `pooled`, each as a whole command, on the words of every field and 384 k-d tree regions.

python benchmarks/peers.py sklearn TRAIN TEST OUT
python benchmarks/peers.py fasttext-train TRAIN MODEL
python benchmarks/peers.py fasttext-predict POSTS MODEL OUT
"""

import re
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

REGIONS = 384
TOKEN = re.compile(r"[@#]?\w+|[^\w\s]")


def users_of(path: str) -> pl.DataFrame:
    posts = pl.read_parquet(path).group_by("user_id", maintain_order=True)
    return posts.agg(pl.col("text").str.join(" "), pl.col("location", "description", "lang", "lat", "lon").first())


def documents(users: pl.DataFrame) -> list[str]:
    """Each field's words are marked, so that a place in the location field is not one in a post."""
    return [
        " ".join(
            mark + word
            for mark, field in zip("tldg", row, strict=True)
            for word in TOKEN.findall((field or "").lower())
        )
        for row in users.select("text", "location", "description", "lang").iter_rows()
    ]


def regions_of(users: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each user's region, and each region's median point."""
    points, parts = users.select("lat", "lon").to_numpy(), [np.arange(len(users))]
    while len(parts) < REGIONS:
        rows = parts.pop(0)
        parts += np.array_split(rows[np.argsort(points[rows, np.ptp(points[rows], axis=0).argmax()], kind="stable")], 2)
    region = np.zeros(len(users), int)
    for number, rows in enumerate(parts):
        region[rows] = number
    return region, np.array([np.median(points[rows], axis=0) for rows in parts])


def write(users: pl.DataFrame, points: np.ndarray, path: str) -> None:
    users.select(id="user_id", lat=points[:, 0], lon=points[:, 1]).write_parquet(path)


def sklearn(train: str, test: str, out: str) -> None:
    """Prints the seconds that predicting took, so that they can be left out."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import SGDClassifier

    users = users_of(train)
    region, centres = regions_of(users)
    words = TfidfVectorizer(analyzer=str.split, min_df=2, sublinear_tf=True)
    model = SGDClassifier("log_loss", penalty="l1", alpha=1e-6, max_iter=10, tol=None, n_jobs=-1, random_state=0)
    model.fit(words.fit_transform(documents(users)), region)
    start, new = time.perf_counter(), users_of(test)
    write(new, centres[model.predict(words.transform(documents(new)))], out)
    print(time.perf_counter() - start)


def fasttext_train(train: str, model: str) -> None:
    import fasttext

    users = users_of(train)
    region, centres = regions_of(users)
    lines = Path(f"{model}.txt")
    lines.write_text("".join(f"__label__{a} {b}\n" for a, b in zip(region, documents(users), strict=True)), "utf-8")
    fasttext.train_supervised(str(lines), epoch=25, lr=1.0, minCount=2, thread=2, verbose=0).save_model(model)
    np.save(f"{model}.npy", centres)


def fasttext_predict(posts: str, model: str, out: str) -> None:
    import fasttext

    users = users_of(posts)
    labels, _ = fasttext.load_model(model).predict(documents(users))
    write(users, np.load(f"{model}.npy")[[int(label[0].removeprefix("__label__")) for label in labels]], out)


if __name__ == "__main__":
    {"sklearn": sklearn, "fasttext-train": fasttext_train, "fasttext-predict": fasttext_predict}[sys.argv[1]](
        *sys.argv[2:]
    )
