"""A user's own areas, read from GeoJSON."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl
import shapely
from scipy.sparse import csr_array

from locant.errors import LocantError
from locant.geo.areas import Areas, numbered
from locant.geo.distance import EARTH_RADIUS_KM, Points
from locant.geo.places import Places
from locant.progress import log

_KM_PER_DEGREE = np.pi * EARTH_RADIUS_KM / 180
_SHORE_DEGREES = 0.02  # a simplified coast, or a position rounded to 0.01 degree, can leave a port in the sea
_PEOPLE_PER_SPOT = 4000
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_AS_WGS84 = "Export the layer as GeoJSON in WGS 84 (EPSG:4326)."


class _Feature(msgspec.Struct):
    geometry: msgspec.Raw = msgspec.Raw(b"null")
    properties: dict[str, Any] | None = None
    id: str | int | float | None = None


class _Document(_Feature):
    """A FeatureCollection, or one Feature."""

    features: list[_Feature] | None = None


def read_areas(path: Path, places: Places, name: str | None = None) -> Areas:
    """One area for each value of the property `name`; by default, for each feature."""
    features = _features(path)
    shapes = np.array([_shape(feature, f"{path}, feature {number}") for number, feature in enumerate(features, 1)])
    names, area = numbered(pl.DataFrame({"area": _names(features, name, path)}))
    if len(names) < len(shapes):
        shapes = np.array([shapely.union_all(shapes[area == number]) for number in range(len(names))])
    _check_apart(shapes, names["area"], path)
    members = _members(shapes, places)
    if len(empty := names["area"].filter(members.sum(axis=0) == 0)) == len(names):
        raise LocantError(f"{path}: no known town lies in any area. Check that longitude comes before latitude.")
    if len(empty):
        log.warning("%s: %s areas, such as %r, hold no known town and cannot be counted.", path, len(empty), empty[0])
    centres = shapely.point_on_surface(shapes)
    population = np.bincount(area, [_population(feature) for feature in features])
    return Areas(names, members, Points(shapely.get_y(centres), shapely.get_x(centres)), population, shapes)


def _features(path: Path) -> list[_Feature]:
    try:
        document = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=_Document)
    except OSError as error:
        raise LocantError(f"{path}: cannot read it ({error.strerror}). Check the name.") from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise LocantError(f"{path}: not GeoJSON in UTF-8 ({error}). {_AS_WGS84}") from error
    if not document.features and bytes(document.geometry) == b"null":
        raise LocantError(f"{path}: it has no features. {_AS_WGS84}")
    return document.features or [document]


def _shape(feature: _Feature, where: str) -> shapely.Geometry:
    shape = shapely.from_geojson(bytes(feature.geometry), on_invalid="ignore")
    if shape is not None and shapely.get_dimensions(shape) == 2:
        shape = shapely.make_valid(shapely.force_2d(shape), method="structure", keep_collapsed=False)
    if shape is None or not shape.area:
        raise LocantError(f"{where}: its geometry is not a closed polygon. Remove it, or repair it.")
    west, south, east, north = shape.bounds
    if max(-west, east) > 360 or max(-south, north) > 90.001:
        raise LocantError(f"{where}: its coordinates are not longitude and latitude in degrees. {_AS_WGS84}")
    return shape


def _names(features: list[_Feature], name: str | None, path: Path) -> list[str]:
    rows = [{"id": feature.id} | (feature.properties or {}) for feature in features]
    complete = {
        key: [str(row[key]) for row in rows]
        for key in [*(features[0].properties or ()), "id"]
        if all(isinstance(row.get(key), str | int) and row[key] != "" for row in rows)
    }
    if name is None:
        distinct = [key for key, values in complete.items() if len(set(values)) == len(values)]
        ranked = sorted(distinct, key=lambda key: (key.lower() != "name", "name" not in key.lower()))
        ranked = [key for key in ranked if key.lower() != "population"]
        log.info("Naming areas by %s.", f"the property {ranked[0]!r}" if ranked else "their number in the file")
        return complete[ranked[0]] if ranked else [str(number + 1) for number in range(len(rows))]
    if name not in complete:
        choices = ", ".join(map(repr, complete)) or "(there is none)"
        raise LocantError(f"{path}: not every feature has the property {name!r}. Choose from: {choices}.")
    return complete[name]


def _population(feature: _Feature) -> float:
    given = {key.lower(): value for key, value in (feature.properties or {}).items()}.get("population")
    try:
        return msgspec.convert(given, float, strict=False)
    except msgspec.ValidationError:
        return np.nan


def _members(shapes: np.ndarray, places: Places) -> csr_array:
    """A town counts if its centre is in some area. It is then divided among the areas that its spots fall in."""
    centres = _spots(places, np.arange(len(places)), np.zeros(len(places)), np.zeros(len(places)))
    area, place = _lying_in(shapes, centres)
    place, first = np.unique(place, return_index=True)

    # Spots spiral outwards at even steps, so they are densest at the centre, as people are.
    counts = places.population[place] // _PEOPLE_PER_SPOT
    owner, total = np.repeat(place, counts), np.repeat(counts, counts)
    step = np.arange(len(owner)) - np.repeat(np.cumsum(counts) - counts, counts) + 1
    spots = _spots(places, owner, places.radius_km[owner] * step / total, step * _GOLDEN_ANGLE)
    spot_area, spot = _lying_in(shapes, spots)

    # Beside a land border, a town this close to the line is as likely the neighbour's, but such towns are few.
    near_area, near = _lying_in(shapely.buffer(shapely.simplify(shapes, _SHORE_DEGREES / 4), _SHORE_DEGREES), centres)
    port = ~np.isin(near, place)

    rows, columns = np.r_[place, owner[spot], near[port]], np.r_[area[first], spot_area, near_area[port]]
    weights = 1 / np.bincount(rows)[rows]
    return csr_array((weights.astype(np.float32), (rows, columns)), (len(places), len(shapes)))


def _spots(places: Places, rows: np.ndarray, distance_km: np.ndarray, angle: np.ndarray) -> shapely.STRtree:
    centre, degrees = places.points[rows], distance_km / _KM_PER_DEGREE
    lon = centre.lon + degrees * np.cos(angle) / np.cos(np.radians(centre.lat))
    return shapely.STRtree(shapely.points(lon, centre.lat + degrees * np.sin(angle)))


def _lying_in(shapes: np.ndarray, spots: shapely.STRtree) -> np.ndarray:
    """Shape (2, pairs): an area and a spot in it. Maps of the Pacific often run past 180 degrees."""
    turns = [0] + [turn for turn in (-360, 360) if np.abs(shapely.total_bounds(shapes)[::2] + turn).min() < 180]
    moved = (shapely.transform(shapes, lambda xy, turn=turn: xy + np.array([turn, 0])) for turn in turns)
    return np.hstack([spots.query(copies, predicate="intersects") for copies in moved])


def _check_apart(shapes: np.ndarray, names: pl.Series, path: Path) -> None:
    """Slivers along a border are let pass. Areas that share a tenth of the smaller one are not."""
    one, another = shapely.STRtree(shapes).query(shapes, predicate="intersects")
    one, another = one[one < another], another[one < another]
    size = shapely.area(shapes)
    shared = shapely.area(shapely.intersection(shapes[one], shapes[another]))
    for pair in np.flatnonzero(shared > 0.1 * np.minimum(size[one], size[another]))[:1]:
        both = f"{names[int(one[pair])]!r} and {names[int(another[pair])]!r}"
        raise LocantError(f"{path}: the areas {both} overlap. Count one layer of areas at a time.")
