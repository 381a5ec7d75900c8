"""The paper's settings (Tables 5 to 7) and the ranges that it searched (appendix A.2)."""

from typing import Any

Presets = dict[str, dict[str, Any]]


def _both(twitter_us: dict[str, Any], w_nut: dict[str, Any]) -> Presets:
    return {"twitter-us": twitter_us, "w-nut": w_nut}


def _network(twitter_us_alpha: float, w_nut_alpha: float) -> Presets:
    # The paper gives no rates or epochs, so these are Adam's usual ones.
    shared = {"learning_rate": 0.001, "embedding_rate": 0.001, "rate_decay": 1.0, "epochs": 30}
    shared |= {"dropout": 0.0, "line_samples": 100_000_000, "bfloat16_prediction": True}
    return _both(
        {"rnn_units": 100, "attention_size": 200, "fc_units": 200, "word_size": 100, "max_posts": 200}
        | {"alpha": twitter_us_alpha, **shared},
        {"rnn_units": 200, "attention_size": 400, "fc_units": 400, "word_size": 200, "max_posts": 1000}
        | {"alpha": w_nut_alpha, **shared},
    )


def _stack(alphas: list[float], buckets: list[int]) -> dict[str, Any]:
    endings = ["", "_location", "_description", "_timezone", "_second"]
    names = [name + ending for name in ("alpha", "bucket") for ending in endings]
    return dict(zip(names, [*alphas, *buckets], strict=True))


def _madcel(text: Presets, twitter_us: tuple[float, ...], w_nut: tuple[float, ...]) -> Presets:
    def named(values: tuple[float, ...]) -> dict[str, Any]:
        return dict(zip(("mu1", "mu2", "mu3", "celebrity"), values, strict=True))

    return _both(text["twitter-us"] | named(twitter_us), text["w-nut"] | named(w_nut))


_LR = _both({"alpha": 1e-6, "bucket": 300}, {"alpha": 5e-7, "bucket": 3000})
_STACK = _both(
    _stack([1e-6, 1e-6, 5e-6, 1e-4, 1e-6], [300, 300, 250, 100, 300]),
    _stack([5e-7, 1e-6, 1e-6, 5e-6, 1e-7], [3000, 3000, 1500, 2500, 2000]),
)
PRESETS: dict[str, Presets] = {
    "unified-text": _network(1e-8, 1e-7),
    "unified-net": _network(1e-6, 5e-8),
    "unified-meta": _network(1e-8, 5e-8),
    "unified": _network(1e-6, 5e-8),
    "lr": _LR,
    "lr-stack": _STACK,
    "madcel-lr": _madcel(_LR, (1.0, 1.0, 0.01, 5), (1.0, 10.0, 0.1, 4)),
    "madcel-lr-stack": _madcel(_STACK, (1.0, 1.0, 0.1, 4), (1.0, 1.0, 0.0, 2)),
}

NETWORK_GRID: dict[str, list[Any]] = {"alpha": [1e-4, 5e-5, 1e-5, 5e-6, 1e-6, 5e-7, 1e-7, 5e-8, 1e-8]}
REGRESSION_GRID = NETWORK_GRID | {"bucket": [50, 100, 150, 200, 250, 300, 339]}
MADCEL_GRID: dict[str, list[Any]] = {
    "mu2": [0.001, 0.01, 0.1, 1.0, 10.0],
    "mu3": [0.0, 0.001, 0.01, 0.1, 1.0, 10.0],
    "celebrity": list(range(2, 17)),
}
