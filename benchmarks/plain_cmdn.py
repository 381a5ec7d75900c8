"""The yardstick: CMDN as one would first write it in PyTorch, at the sizes of the preset `large`.

    python benchmarks/plain_cmdn.py train TRAIN.parquet DEV.parquet EPOCHS MODEL_FOLDER
    python benchmarks/plain_cmdn.py predict INPUT.parquet MODEL_FOLDER OUT.parquet

It is float32, padded to the batch's longest post, with dense Adam, and it tokenizes in Python.
"""

import json
import math
import re
import sys
from collections import Counter
from pathlib import Path

import polars as pl
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

DIMENSIONS, WINDOWS, FILTERS, COMPONENTS, BATCH = 300, (3, 4, 5), 128, 50, 500
FLOOR = 0.03  # under the scales, in standard deviations of the training points
TOKEN = re.compile(r"https?://\S+|[@#]?\w+(?:'\w+)*|[.?!]+|\S")


class Cmdn(nn.Module):
    def __init__(self, tokens: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, DIMENSIONS, padding_idx=0)
        self.convolutions = nn.ModuleList(nn.Conv1d(DIMENSIONS, FILTERS, width) for width in WINDOWS)
        self.linear = nn.Sequential(nn.Dropout(0.5), nn.Linear(len(WINDOWS) * FILTERS, 6 * COMPONENTS))
        self.register_buffer("centres", torch.zeros(COMPONENTS, 2))
        self.register_buffer("standard", torch.zeros(2, 2))
        self.embedding.weight.data *= 0.1

    def forward(self, ids: Tensor) -> tuple[Tensor, ...]:
        words = self.embedding(ids).mT
        features = torch.cat([convolve(words).relu().max(dim=2).values for convolve in self.convolutions], dim=1)
        raw = self.linear(features).view(len(ids), COMPONENTS, 6)
        scale, correlation = FLOOR + functional.softplus(raw[..., 3:5] - 2), 0.99 * functional.softsign(raw[..., 5])
        return raw[..., 0].log_softmax(dim=1), self.centres + 0.1 * raw[..., 1:3], scale, correlation


def log_density(mixture: tuple[Tensor, ...], points: Tensor) -> Tensor:
    """At points of shape (posts, any number, 2)."""
    log_weight, mean, scale, correlation = (part[:, None] for part in mixture)
    first, second = ((points[:, :, None] - mean) / scale).unbind(-1)
    free = 1 - correlation**2
    square = (first**2 + second**2 - 2 * correlation * first * second) / free
    return (log_weight - scale.log().sum(-1) - (square + free.log()) / 2 - math.log(math.tau)).logsumexp(dim=2)


def tokenize(posts: pl.DataFrame) -> list[list[str]]:
    found = (TOKEN.findall((text or "").lower()) for text in posts["text"])
    return [["@" if t[0] == "@" else "://" if "://" in t else t for t in tokens] for tokens in found]


def encode(texts: list[list[str]], vocabulary: dict[str, int]) -> list[list[int]]:
    return [[vocabulary.get(token, 1) for token in tokens] for tokens in texts]


def pad(rows: list[list[int]]) -> Tensor:
    longest = max(*WINDOWS, *map(len, rows))
    return torch.tensor([row + [0] * (longest - len(row)) for row in rows])


def train(source: str, dev_source: str, epochs: str, folder: str) -> None:
    torch.manual_seed(0)
    posts, dev = pl.read_parquet(source), pl.read_parquet(dev_source)
    texts = tokenize(posts)
    counts = Counter(token for tokens in texts for token in set(tokens))
    vocabulary = {token: number for number, token in enumerate(sorted(t for t in counts if counts[t] > 1), start=2)}
    ids, dev_ids = encode(texts, vocabulary), encode(tokenize(dev), vocabulary)
    truth, dev_truth = (torch.tensor(part.select("lat", "lon").to_numpy()).float() for part in (posts, dev))
    middle, deviation = truth.mean(dim=0), truth.std(dim=0)
    truth, dev_truth = (truth - middle) / deviation, (dev_truth - middle) / deviation
    network = Cmdn(len(vocabulary) + 2)
    network.standard, network.centres = torch.stack([middle, deviation]), truth[torch.randperm(len(truth))[:COMPONENTS]]
    optimiser = torch.optim.Adam(network.parameters(), 0.002)

    def loss(rows: Tensor, ids: list[list[int]], truth: Tensor) -> Tensor:
        return -log_density(network(pad([ids[row] for row in rows.tolist()])), truth[rows, None]).mean()

    Path(folder).mkdir(exist_ok=True)
    Path(folder, "vocabulary.json").write_text(json.dumps(vocabulary), encoding="utf-8")
    least = math.inf
    for _ in range(int(epochs)):
        network.train()
        for rows in torch.randperm(len(ids)).split(BATCH):
            optimiser.zero_grad()
            loss(rows, ids, truth).backward()
            optimiser.step()
        network.eval()
        with torch.no_grad():
            dev_loss = sum(float(loss(rows, dev_ids, dev_truth)) for rows in torch.arange(len(dev)).split(BATCH))
        if dev_loss < least:
            least = dev_loss
            save_file(
                {name: value.contiguous() for name, value in network.state_dict().items()}, Path(folder, "weights")
            )


@torch.no_grad()
def predict(source: str, folder: str, output: str) -> None:
    vocabulary = json.loads(Path(folder, "vocabulary.json").read_text(encoding="utf-8"))
    network = Cmdn(len(vocabulary) + 2).eval()
    network.load_state_dict(load_file(Path(folder, "weights")))
    posts, parts = pl.read_parquet(source), []
    for batch in posts.iter_slices(BATCH):
        mixture = network(pad(encode(tokenize(batch), vocabulary)))
        height, best = log_density(mixture, mixture[1]).max(dim=1)
        points = network.standard[0] + network.standard[1] * mixture[1][torch.arange(len(batch)), best]
        parts.append(torch.column_stack([points, height.exp()]))
    rows = pl.DataFrame(torch.cat(parts).numpy(), schema=["lat", "lon", "likelihood"], orient="row")
    rows.with_columns(id=posts["post_id"]).write_parquet(output)


if __name__ == "__main__":
    {"train": train, "predict": predict}[sys.argv[1]](*sys.argv[2:])
