"""The yardstick: SUB-NN-TEXT as one would first write it in PyTorch, at the sizes of the preset `twitter-us`.

    python benchmarks/plain_unified.py train TRAIN.parquet DEV.parquet EPOCHS MODEL_FOLDER
    python benchmarks/plain_unified.py predict INPUT.parquet MODEL_FOLDER OUT.parquet

It is float32, padded to the batch's longest post, with dense Adam, and it tokenizes in Python. It has the same cities
and the same batch as locant. Its word vectors start at random, since pre-training is no part of an epoch.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import torch
from plain_cmdn import encode, pad, tokenize
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

WORD_SIZE, UNITS, CONTEXT, FC_UNITS, MAX_POSTS, MAX_TOKENS, BATCH = 100, 100, 200, 200, 200, 64, 20

Timelines = list[list[list[int]]]


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(2 * UNITS, CONTEXT), nn.Tanh(), nn.Linear(CONTEXT, 1, bias=False))

    def forward(self, items: Tensor, present: Tensor) -> Tensor:
        return (self.score(items).masked_fill(~present[..., None], -1e9).softmax(dim=1) * items).sum(dim=1)


class TextNetwork(nn.Module):
    def __init__(self, tokens: int, cities: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, WORD_SIZE, padding_idx=0)
        self.gru = nn.GRU(WORD_SIZE, UNITS, batch_first=True, bidirectional=True)
        self.message, self.timeline = Attention(), Attention()
        self.output = nn.Sequential(nn.Linear(2 * UNITS, FC_UNITS), nn.Linear(FC_UNITS, cities))

    def forward(self, users: Timelines) -> Tensor:
        ids, lengths = pad([post for user in users for post in user]), [len(user) for user in users]
        messages = self.message(self.gru(self.embedding(ids))[0], ids > 0)
        timelines = nn.utils.rnn.pad_sequence(list(messages.split(lengths)), batch_first=True)
        return self.output(self.timeline(timelines, torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]))


def read_users(source: str) -> pl.DataFrame:
    users = pl.read_parquet(source).group_by("user_id", maintain_order=True)
    return users.agg(pl.col("text").head(MAX_POSTS), pl.col("lat", "lon").first())


def words_of(users: pl.DataFrame) -> list[list[list[str]]]:
    return [[tokens[:MAX_TOKENS] for tokens in tokenize({"text": texts})] for texts in users["text"].to_list()]


def train(source: str, dev_source: str, epochs: str, folder: str) -> None:
    from locant.geo.cities import han_cities, nearest
    from locant.geo.distance import HIT_KM, Points, km
    from locant.geo.places import shipped_places

    torch.manual_seed(0)
    users, dev = read_users(source), read_users(dev_source)
    truth, dev_truth = (Points(part["lat"].to_numpy(), part["lon"].to_numpy()) for part in (users, dev))
    centres = shipped_places().points[han_cities(shipped_places())]
    used, city = np.unique(nearest(centres, truth), return_inverse=True)
    centres, words = centres[used], words_of(users)
    counts = Counter(token for user in words for token in {token for post in user for token in post})
    vocabulary = {token: number for number, token in enumerate(sorted(t for t in counts if counts[t] > 1), start=2)}
    ids, dev_ids = ([encode(user, vocabulary) for user in part] for part in (words, words_of(dev)))
    network = TextNetwork(len(vocabulary) + 2, len(centres))
    optimiser = torch.optim.Adam(network.parameters(), 0.001, weight_decay=1e-8)

    Path(folder).mkdir(exist_ok=True)
    facts = {"vocabulary": vocabulary, "cities": np.column_stack([centres.lat, centres.lon]).tolist()}
    Path(folder, "facts.json").write_text(json.dumps(facts), encoding="utf-8")
    best = -1
    for _ in range(int(epochs)):
        for rows in torch.randperm(len(ids)).split(BATCH):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network([ids[row] for row in rows]), torch.tensor(city)[rows]).backward()
            optimiser.step()
        hits = (km(centres[likeliest(network, dev_ids)], dev_truth) <= HIT_KM).sum()
        if hits > best:
            best = hits
            save_file(network.state_dict(), Path(folder, "weights"))


@torch.no_grad()
def likeliest(network: TextNetwork, ids: Timelines) -> np.ndarray:
    return torch.cat([network(ids[first : first + BATCH]).argmax(dim=1) for first in range(0, len(ids), BATCH)]).numpy()


def predict(source: str, folder: str, output: str) -> None:
    facts = json.loads(Path(folder, "facts.json").read_text(encoding="utf-8"))
    network = TextNetwork(len(facts["vocabulary"]) + 2, len(facts["cities"]))
    network.load_state_dict(load_file(Path(folder, "weights")))
    users = read_users(source)
    city = likeliest(network, [encode(user, facts["vocabulary"]) for user in words_of(users)])
    rows = pl.DataFrame(np.array(facts["cities"])[city], schema=["lat", "lon"], orient="row")
    rows.with_columns(id=users["user_id"]).write_parquet(output)


if __name__ == "__main__":
    {"train": train, "predict": predict}[sys.argv[1]](*sys.argv[2:])
