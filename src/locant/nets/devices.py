"""Where a network runs, in what precision, and from what random state."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from locant.errors import LocantError


def choose_device(name: str) -> torch.device:
    """`auto` is the first CUDA device if there is one, and otherwise the CPU."""
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    present = ["cpu", *(["cuda", *gpus] if gpus else [])]
    if name == "auto":
        return torch.device("cuda" if gpus else "cpu")
    if name not in present:
        raise LocantError(f"This machine has no device {name!r}. Choose from: auto, {', '.join(present)}.")
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulating it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return torch.cpu._is_avx512_bf16_supported()


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Draw torch's random numbers from `seed` inside the block, and put its generators back afterwards."""
    gpus = [device] if device is not None and device.type == "cuda" else []
    with torch.random.fork_rng(gpus, device_type="cuda"):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield
