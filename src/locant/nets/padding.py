"""Matrix products over a padded number of rows.

The CPU's libraries sum in another order when there are only a few rows, so that a row's result would depend on its
batch. They also compile a bfloat16 kernel for every new shape. Padding to a few sizes cures both.
"""

import torch
from torch.nn import functional


def padded(rows: int) -> int:
    """Up to a multiple of 16, or in steps of about 6% for more than 512 rows."""
    step = 1 << max(4, rows.bit_length() - 5)
    return -(-rows // step) * step


def pad_rows(matrix: torch.Tensor) -> torch.Tensor:
    return functional.pad(matrix, (0, 0, 0, padded(len(matrix)) - len(matrix)))


def linear(matrix: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    return functional.linear(pad_rows(matrix), weight, bias)[: len(matrix)]
