"""The k-d tree regions of Roller et al. (EMNLP 2012): small where people are many, and large where they are few."""

import numpy as np

from locant.geo.distance import Points


def kd_regions(points: Points, bucket: int) -> tuple[np.ndarray, Points]:
    """The region of each point, and the median point of each region.

    A region is split at the median of its wider axis until it holds at most `bucket` points. Equal points stay
    together, however many they are.
    """
    coordinates = np.column_stack([points.lat, points.lon])
    region = np.zeros(len(points), np.int64)
    medians: list[np.ndarray] = []
    waiting = [np.arange(len(points))]
    while waiting:
        rows = waiting.pop()
        widths = np.ptp(coordinates[rows], axis=0)
        if len(rows) <= bucket or not widths.any():
            region[rows] = len(medians)
            medians.append(np.median(coordinates[rows], axis=0))
            continue
        values = coordinates[rows, widths.argmax()]
        middle = np.median(values)
        # Points on the median go to the side that has fewer without them.
        lower = values <= middle if (values < middle).sum() <= (values > middle).sum() else values < middle
        waiting += [rows[~lower], rows[lower]]
    return region, Points(*np.array(medians).T)
