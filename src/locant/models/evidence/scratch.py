"""Arrays of zeros by node, kept from call to call. Clearing new ones takes longer than locating one subject."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

_local = threading.local()


@contextmanager
def scratch(nodes: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Two rows of floats and one of integers, which the block must leave as zeros. If it fails they are dropped."""
    zeros = vars(_local).pop(str(nodes), None) or (np.zeros((2, nodes)), np.zeros(nodes, np.int32))
    yield zeros
    vars(_local)[str(nodes)] = zeros
