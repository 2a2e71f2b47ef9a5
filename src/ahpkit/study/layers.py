"""The raster layers of a model: a file for each leaf criterion, and the rule that scores its cells."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from ahpkit.study.model_validation import ModelError, resolve_name, validate_names
from ahpkit.study.names import NameIndex

if TYPE_CHECKING:
    from ahpkit.study.model import Model

EXCLUDE = "exclude"
MAX_SCORE = 1e9
MAX_CLASSES = 250  # A class index is one byte.
_MAX_LAYERS = 200


@dataclass(frozen=True)
class Layer:
    """A GeoTIFF file and at most one of `breaks`, `categories`, `better` and `curve`; without one, it holds scores.

    A class's score is a number of 0 or more, "exclude", or the name of one of the criterion's `Model.classes`.

    Attributes
    ----------
    file : a path below the model's directory
    breaks : ascending limits between classes; a break belongs to the class above it. Two more breaks are
        the outer limits, beyond which a value is an error.
    scores : one for each class of `breaks`; by default the criterion's classes, in order
    categories : the score of each cell value
    better : "more" or "less", for min-max normalization to 0..1
    curve : the points {cell value: score} of a piecewise linear value function
    normalization : whether the weights of compared classes are divided by their "max" (the default) or "sum"
    band : the band to read, from 1; needed if the file has several
    nodata : a cell value that is missing although the file does not say so; "none" declares that there is none
    """

    file: str
    breaks: Sequence[float] | None = None
    scores: Sequence[float | str] | None = None
    categories: Mapping[float, float | str] | None = None
    better: Literal["more", "less"] | None = None
    curve: Mapping[float, float] | None = None
    normalization: Literal["max", "sum"] | None = None
    band: int | None = None
    nodata: float | Literal["none"] | None = None

    @property
    def class_scores(self) -> tuple[float | str, ...]:
        """The score of each class of `breaks` or `categories`; empty for a continuous layer."""
        return tuple(self.scores or (self.categories or {}).values())


def _build_error(name: str, problem: str) -> ModelError:
    return ModelError(f"The layer {name!r} {problem}", "layers", name)


def _convert_number(value: Any, name: str, key: str, expected: str = "a finite number") -> float:
    try:
        number = float(value)
    except TypeError, ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise _build_error(name, f"has {value!r} in {key}. Give {expected}.")
    return number


def _require_list(values: Any, name: str, key: str) -> list[Any]:
    if isinstance(values, str | set | Mapping) or not isinstance(values, Iterable):
        raise _build_error(name, f"needs a list for {key}; got {values!r}.")
    return list(values)


def _convert_scores(values: Iterable[Any], name: str, classes: Sequence[str]) -> tuple[float | str, ...]:
    scores: list[float | str] = []
    for value in values:
        if match := NameIndex([*classes, EXCLUDE]).find(str(value)):
            scores.append(match)
        elif classes:
            hint = NameIndex(classes).suggest_name(str(value))
            raise _build_error(name, f"takes its scores from its classes, and {value!r} is not one. {hint}")
        elif (
            0
            <= (score := _convert_number(value, name, "its scores", f"a number or {EXCLUDE!r}"))
            <= MAX_SCORE
        ):
            scores.append(score)
        else:
            raise _build_error(name, f"has the score {score:g}. A score is from 0 to {MAX_SCORE:g}.")
    if len(scores) > MAX_CLASSES:
        raise _build_error(name, f"has {len(scores):,} classes, and the limit is {MAX_CLASSES}. Merge some.")
    if not set(scores) - {EXCLUDE}:
        raise _build_error(name, "gives no class a score. Score at least one.")
    return tuple(scores)


def _convert_points(points: Any, name: str, key: str, classes: Sequence[str]) -> dict[float, Any]:
    if not isinstance(points, Mapping):
        raise _build_error(name, f"needs 'cell value: score' entries for {key}; got {points!r}.")
    values = [_convert_number(value, name, key) for value in points]
    if len(set(values)) < len(values):
        raise _build_error(name, f"lists a cell value twice in {key}. Keep one.")
    return dict(sorted(zip(values, _convert_scores(points.values(), name, classes), strict=True)))


def _validate_breaks(layer: Layer, name: str, classes: Sequence[str]) -> Layer:
    breaks = tuple(
        _convert_number(value, name, "breaks") for value in _require_list(layer.breaks, name, "breaks")
    )
    if not breaks or any(lower >= upper for lower, upper in pairwise(breaks)):
        raise _build_error(name, "needs breaks in ascending order, such as [10, 20].")
    values = classes if layer.scores is None else _require_list(layer.scores, name, "scores")
    if not values or abs(len(values) - len(breaks)) != 1:
        problem = f"has {len(breaks)} breaks, which make {len(breaks) + 1} classes, but {len(values)} scores."
        raise _build_error(name, f"{problem} Give a score for each class, or compare them under 'classes'.")
    return replace(layer, breaks=breaks, scores=_convert_scores(values, name, classes))


def _validate_layer(layer: Layer, name: str, classes: Sequence[str]) -> Layer:
    rules = [key for key in ("breaks", "categories", "better", "curve") if getattr(layer, key) is not None]
    if len(rules) > 1:
        raise _build_error(name, f"has both {rules[0]} and {rules[1]}. Keep one.")
    if layer.scores is not None and layer.breaks is None:
        raise _build_error(name, "has scores but no breaks. Add the limits between its classes.")
    if classes and layer.breaks is None and layer.categories is None:
        raise _build_error(name, "needs breaks or categories that assign its cells to its classes.")
    if layer.better not in (None, "more", "less"):
        raise _build_error(name, f"has better {layer.better!r}. Write 'more' or 'less'.")
    if layer.normalization not in ((None, "max", "sum") if classes else (None,)):
        raise _build_error(name, "takes a normalization, 'max' or 'sum', only if its classes are compared.")
    if layer.band is not None and not (isinstance(layer.band, int) and layer.band >= 1):
        raise _build_error(name, f"has the band {layer.band!r}. Bands are numbered from 1.")
    layer = replace(layer, file=_validate_file(layer.file, "layers", name))
    if str(layer.nodata).casefold() in ("nan", ".nan"):  # NaN is missing in any case.
        layer = replace(layer, nodata=None)
    elif layer.nodata not in (None, "none"):
        layer = replace(layer, nodata=_convert_number(layer.nodata, name, "nodata"))
    if layer.breaks is not None:
        return _validate_breaks(layer, name, classes)
    if layer.categories is not None:
        return replace(layer, categories=_convert_points(layer.categories, name, "categories", classes))
    if layer.curve is not None:
        layer = replace(layer, curve=(curve := _convert_points(layer.curve, name, "curve", ())))
        if len(curve) < 2 or EXCLUDE in curve.values():
            raise _build_error(name, "needs a curve of two or more numeric points, such as {0: 1, 500: 0}.")
    return layer


def _validate_file(file: object, *path: str) -> str:
    if not isinstance(file, str | PathLike) or not (text := str(file).strip()):
        raise ModelError(f"{path[-1]!r} needs the name of a GeoTIFF file; got {file!r}.", *path)
    return text


def validate_layers(model: Model) -> dict[str, Layer]:
    """Return the layers by leaf criterion, in the order of `model.leaves`."""
    if not (model.layers or model.exclude):
        return {}
    if model.is_network or model.alternatives:
        problem = "Layers need a hierarchy without alternatives, since the cells are the alternatives."
        raise ModelError(problem, "layers" if model.layers else "exclude")
    if not all(isinstance(layer, Layer) for layer in model.layers.values()):
        raise ModelError("Give each criterion in layers as an ahpkit.Layer.", "layers")
    if len(model.layers) + len(model.exclude) > _MAX_LAYERS:
        raise ModelError(f"A model has at most {_MAX_LAYERS} layers, counting exclusions.", "layers")
    names = (resolve_name(key, NameIndex(model.leaves), "a leaf criterion", "layers") for key in model.layers)
    layers = dict(zip(validate_names(names, "layers"), model.layers.values(), strict=True))
    return {
        leaf: _validate_layer(layers[leaf], leaf, model.classes.get(leaf, ()))
        for leaf in model.leaves
        if leaf in layers
    }


def validate_exclusion_files(files: Any) -> tuple[str, ...]:
    paths = [files] if isinstance(files, str | PathLike) else files
    return tuple(dict.fromkeys(_validate_file(path, "exclude") for path in paths))
