"""Counts as a GeoJSON layer: polygons for countries and a user's areas, points for regions and cities."""

from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np
import shapely

from locant.analysis.counts import Counts
from locant.atomic import replacing
from locant.geo.areas import Areas
from locant.views.outlines import rings

_DOT_DEGREES = 0.2  # for a territory with no outline; GIS programs split a file that mixes points and polygons


def write_layer(counts: Counts, path: Path) -> None:
    """A feature for each row. "other" has no geometry."""
    shown = np.unique(counts.area[counts.area >= 0])
    texts = shapely.to_geojson(shapes_of(counts.areas, shown))
    geometry = dict(zip(shown.tolist(), map(msgspec.Raw, texts), strict=True))
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(b'{"type":"FeatureCollection","features":[\n')
        for number, (area, row) in enumerate(
            zip(counts.area.tolist(), counts.table.iter_rows(named=True), strict=True)
        ):
            feature = {"type": "Feature", "geometry": geometry.get(area), "properties": row}
            file.write(b",\n" * bool(number) + msgspec.json.encode(feature))
        file.write(b"\n]}\n")


def shapes_of(areas: Areas, rows: np.ndarray) -> np.ndarray:
    """Shapely geometries of these areas, with shells anticlockwise as GeoJSON asks."""
    if areas.shapes is not None:
        return shapely.orient_polygons(areas.shapes[rows])
    centres = areas.centres[rows].rounded()
    points = shapely.points(centres.lon, centres.lat)
    if areas.names.columns != ["country"]:
        return points
    polygons: dict[str | None, list[tuple[np.ndarray, list[np.ndarray]]]] = defaultdict(list)
    for country, hole, corners in rings("fine"):
        ring = np.column_stack([corners.lon, corners.lat])
        if hole:
            polygons[country][-1][1].append(ring)
        else:
            polygons[country].append((ring, []))
    dots = shapely.set_precision(shapely.buffer(points, _DOT_DEGREES, quad_segs=4), 0.01)
    found = zip(areas.names["country"].gather(rows), dots, strict=True)
    return shapely.orient_polygons(
        np.array([shapely.MultiPolygon(polygons[code] or [dot]) for code, dot in found], object)
    )
