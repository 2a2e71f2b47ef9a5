"""The raster overlay, on invented layers."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

import ahpkit
from ahpkit import AhpError, Layer, Model
from ahpkit.io.models.formats import read_model_file
from ahpkit.io.models.yaml_writer import serialize_model
from tests.support.rasters import TRANSFORM, write_raster

SHAPE = (37, 50)
MODEL = """format: 2
goal: Site
criteria: [Slope, Use, Rain]
layers:
  Slope: {file: slope.tif, breaks: [10, 20], scores: [5, 3, 1]}
  Use: {file: use.tif, categories: {1: 5, 2: 1, 7: exclude}}
  Rain: {file: rain.tif, better: less}
exclude: [lakes.tif]
judgments:
  Site: [[Slope, Use, 2], [Slope, Rain, 4], [Use, Rain, 2]]
"""


@pytest.fixture
def layers(tmp_path, monkeypatch):
    """Write the model and its rasters, each with another type, layout and NoData, and return their values."""
    monkeypatch.setattr("ahpkit.gis.windows._WINDOW_CELLS", 300)
    monkeypatch.setattr("ahpkit.gis.windows.TILE_SIZE", 16)
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    values = {
        "slope": rng.integers(0, 30, SHAPE).astype(np.float32),
        "use": rng.choice([1, 2, 7], SHAPE, p=[0.5, 0.4, 0.1]).astype(np.uint8),
        "rain": rng.normal(-5, 100, SHAPE),
        "lakes": rng.choice([0, 1, 255], SHAPE, p=[0.5, 0.1, 0.4]).astype(np.uint8),
    }
    values["slope"][:20, :20], values["use"][30, :], values["rain"][:, 45] = -9999, 0, np.nan
    write_raster("slope.tif", values["slope"], nodata=-9999, tiled=True, blockxsize=16, blockysize=16)
    write_raster("use.tif", values["use"], nodata=0, compress="lzw")
    write_raster("rain.tif", values["rain"], transform=TRANSFORM @ rasterio.Affine.translation(1e-6, 0))
    write_raster("lakes.tif", values["lakes"], nodata=255)
    (tmp_path / "model.yaml").write_text(MODEL)
    return values


def read_bands(path="map.tif"):
    with rasterio.open(path) as dataset:
        return dataset.read()


def run_overlay(directory, layer, values, **options):
    """Write a map of one layer, whose scores are then the suitability."""
    write_raster(directory / "a.tif", values, **options)
    model = Model.hierarchy("Site", ["A"], layers={"A": Layer("a.tif", **layer)}, directory=directory)
    overlay = ahpkit.write_overlay(ahpkit.analyze(model.study()), directory / "map.tif")
    return overlay, read_bands(overlay.path)


def test_band_1_and_classes_match_numpy(layers, cli):
    result = cli("overlay", "model.yaml", "--output", "map.tif", "--json").json["overlay"]
    slope, use, rain = layers["slope"], layers["use"], layers["rain"]
    expected = 4 / 7 * np.array([5, 3, 1])[np.digitize(slope, [10, 20])] + 2 / 7 * np.where(use == 1, 5, 1)
    expected += 1 / 7 * (np.nanmax(rain) - rain) / (np.nanmax(rain) - np.nanmin(rain))
    expected[(use == 7) | (layers["lakes"] == 1)] = -1
    expected[(slope == -9999) | (use == 0) | np.isnan(rain)] = np.nan
    scores, deviations = read_bands()
    assert_allclose(scores, expected, rtol=1e-6)
    is_scored = expected >= 0
    assert_array_equal(deviations[~is_scored], expected[~is_scored])
    counts, edges = np.histogram(expected[is_scored], 5)
    assert [entry["cells"] for entry in result["classes"]] == counts.tolist()
    assert_allclose([entry["area_km2"] for entry in result["classes"]], counts * 0.0009)
    assert (result["excluded"]["cells"], result["nodata"]["cells"]) == (
        (expected == -1).sum(),
        np.isnan(expected).sum(),
    )
    is_uncertain = (abs(scores[is_scored, None] - edges[1:-1]) < 1.96 * deviations[is_scored, None]).any(
        axis=1
    )
    assert 0 < is_uncertain.mean() == pytest.approx(result["uncertain_share"])
    with rasterio.open("map.tif") as dataset:
        assert (dataset.crs, dataset.transform) == ("EPSG:32630", TRANSFORM) and np.isnan(dataset.nodata)


@pytest.fixture
def class_model(tmp_path):
    """A model with compared classes, and its 3 x 5 cells: every class against five scores."""
    codes, scores = np.indices((3, 5))
    write_raster(tmp_path / "a.tif", codes.astype(np.int16))
    write_raster(tmp_path / "b.tif", scores / 4)
    layers = {"A": Layer("a.tif", breaks=[1, 2]), "B": Layer("b.tif")}
    return Model.hierarchy(
        "Site", ["A", "B"], classes={"A": ["Low", "Mid", "High"]}, layers=layers, directory=tmp_path
    )


def compute_cell_scores(weights, class_weights):
    class_scores = class_weights / class_weights.max(axis=-1, keepdims=True)
    return weights[..., :1, None] * class_scores[..., None] + weights[..., 1:, None] * np.arange(5) / 4


def test_band_2_matches_monte_carlo_over_weight_draws(class_model, tmp_path):
    judgments = {"Site": {("A", "B"): 3}, "A": {("High", "Mid"): 2, ("High", "Low"): 9, ("Mid", "Low"): 2}}
    analysis = ahpkit.analyze(class_model.study(judgments))
    scores, deviations = read_bands(ahpkit.write_overlay(analysis, tmp_path / "map.tif").path)
    draws = analysis.decision.draw_weights()
    assert_allclose(scores, compute_cell_scores(analysis["Site"].weights, analysis["A"].weights), rtol=1e-6)
    expected = compute_cell_scores(draws.leaf_weights, draws.local_weights["A"]).std(axis=0, ddof=1)
    assert_allclose(deviations, expected, rtol=1e-4, atol=1e-7)


def test_band_2_matches_spread_of_repeated_surveys(class_model, tmp_path):
    rng = np.random.default_rng(1)
    # Each respondent is consistent, so a survey's AIJ weights are the softmax of its mean log weights.
    surveys = {
        name: rng.normal(mean, 0.3, (2000, 200, len(mean)))
        for name, mean in (("Site", [0.8, 0]), ("A", [0, 0.5, 1.2]))
    }
    means = (np.exp(log_weights.mean(axis=1)) for log_weights in surveys.values())
    expected = compute_cell_scores(*(mean / mean.sum(axis=1, keepdims=True) for mean in means)).std(axis=0)
    matrices = {name: np.exp(values[0, :, :, None] - values[0, :, None]) for name, values in surveys.items()}
    analysis = ahpkit.analyze(class_model.study(matrices), aggregate="judgments")
    overlay = ahpkit.write_overlay(analysis, tmp_path / "map.tif")
    assert_allclose(read_bands(overlay.path)[1], expected, rtol=0.15, atol=1e-6)
    assert "sampling error" in overlay.caption


def test_given_weights_leave_uncertainty_unknown(tmp_path):
    overlay, bands = run_overlay(tmp_path, {}, np.ones((2, 2)))
    assert not bands[1].any() and overlay.uncertain_share is None
    assert "taken as exact" in repr(overlay) and overlay.cell_counts[2] == 4


@pytest.mark.parametrize(
    ("layer", "values", "options", "expected"),
    [
        ({"breaks": [0.1], "scores": [1, 2]}, np.float32([[0.0999, 0.1]]), {}, [1, 2]),
        ({"breaks": [-5, 1.5, 300], "scores": [1, 2, 3, 4]}, np.uint8([[1, 2]]), {}, [2, 3]),
        ({"breaks": [0, 5, 9], "scores": [1, 2]}, np.int32([[0, 9]]), {}, [1, 2]),
        ({"categories": {3: 1, 4: 2}}, np.int16([[4, 3]]), {}, [2, 1]),
        ({"categories": {0.1: 1, -4: 2}}, np.float32([[0.1, -4]]), {}, [1, 2]),
        ({"curve": {0: 1, 10: 0}}, np.int16([[5, 99]]), {}, [0.5, 0]),
        ({"better": "more"}, np.int16([[-30000, 0, 30000]]), {}, [0, 0.5, 1]),
        ({"band": 2}, np.float32([[[1, 2]], [[3, 4]]]), {}, [3, 4]),
        ({"nodata": -9999}, np.int16([[-9999, 4]]), {}, [np.nan, 4]),
        ({"nodata": "none", "better": "less"}, np.int16([[-9999, 4]]), {}, [1, 0]),
        ({}, np.float32([[np.finfo(np.float32).min, 4]]), {"nodata": -3.40282e38}, [np.nan, 4]),
    ],
)
def test_layer_rule_scores_cells(layer, values, options, expected, tmp_path):
    assert_allclose(run_overlay(tmp_path, layer, values, **options)[1][0, 0], expected)


@pytest.mark.parametrize(
    ("layer", "values", "message"),
    [
        (
            {"categories": {1: 5}},
            np.uint8([[1, 3, 4]]),
            "value 3 at x 500045, y 4499985, which is in none.* 3 and 4",
        ),
        ({"breaks": [0, 5, 9], "scores": [1, 2]}, np.uint8([[1, 10]]), "value 10 .* outside its classes"),
        ({"breaks": [5], "scores": [1, 2]}, np.int16([[1, -9999]]), "Add 'nodata: -9999'"),
        ({"better": "more"}, np.float32([[1, np.inf]]), "value inf"),
        ({"better": "more"}, np.float32([[np.nan, np.nan]]), "NoData in every cell"),
        ({}, np.float32([[1, -2]]), "not a score"),
        ({}, np.ones((3, 2, 2), np.uint8), "has 3 bands"),
    ],
)
def test_invalid_layer_writes_nothing(layer, values, message, tmp_path):
    with pytest.raises(AhpError, match=rf"^The layer 'A' \(a.tif\) .*{message}"):
        run_overlay(tmp_path, layer, values)
    assert [path.name for path in tmp_path.iterdir()] == ["a.tif"]


@pytest.mark.parametrize(
    ("crs", "transform", "expected"),
    [
        # The zones from 0° to 30° and to 60° on the WGS 84 ellipsoid, from its authalic latitudes.
        ("EPSG:4326", rasterio.Affine(360, 0, -180, 0, -30, 60), [93_616_000, 127_088_000]),
        ("EPSG:3857", rasterio.Affine(1000, 0, 0, 0, -1000, 8_400_738), [0.2508, 0.2508]),
        ("EPSG:2263", rasterio.Affine(1000, 0, 0, 0, -1000, 0), [0.0929, 0.0929]),
    ],
)
def test_areas_are_ground_areas(crs, transform, expected, tmp_path):
    overlay, _ = run_overlay(tmp_path, {}, np.float32([[0], [1]]), crs=crs, transform=transform)
    assert_allclose(overlay.areas[[0, 4]], expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"crs": "EPSG:32631"}, "has the CRS EPSG:32631, but the layer 'Use' (use.tif) has EPSG:32630"),
        ({"crs": None}, "has no CRS"),
        ({"transform": TRANSFORM @ rasterio.Affine.scale(1.001)}, "has the cell size 30.03 x 30.03"),
        ({"transform": TRANSFORM @ rasterio.Affine.translation(0.5, 0)}, "has the extent x 500015 to"),
        ({"driver": "HFA"}, "is not a GeoTIFF file"),
    ],
)
def test_mismatched_layer_is_refused_by_name(options, message, layers, cli):
    write_raster("slope.tif", layers["slope"], **options)
    run = cli("overlay", "model.yaml", "--output", "map.tif")
    assert run.status == 2 and f"The layer 'Slope' (slope.tif) {message}" in run.err


@pytest.mark.parametrize(
    "options", [{"endianness": "big"}, {"blockysize": 60}, {"blockysize": 7, "sparse_ok": True}, {"nbits": 4}]
)
def test_uncompressed_layouts_are_read_exactly(options, tmp_path):
    values = np.random.default_rng(0).integers(0, 9, (60, 50), np.uint8 if "nbits" in options else np.uint16)
    values[14:28] = 0
    assert_array_equal(run_overlay(tmp_path, {}, values, **options)[1][0], values)


@pytest.mark.parametrize(
    ("options", "size"), [({}, 5000), ({}, -1), ({"tiled": True}, 5000), ({"compress": "deflate"}, 5000)]
)
def test_truncated_layer_is_refused(options, size, layers, cli):
    path = write_raster(Path("rain.tif"), layers["rain"], **options)
    os.truncate(path, size % path.stat().st_size)
    assert "(rain.tif) cannot be read" in cli("overlay", "model.yaml", "--output", "map.tif").err


@pytest.mark.parametrize("file", ["../a.tif", "link.tif", "file://a.tif", "/vsimem/a.tif"])
def test_layer_outside_model_directory_is_refused(file, tmp_path):
    directory = tmp_path / "model"
    directory.mkdir()
    (directory / "link.tif").symlink_to(write_raster(tmp_path / "a.tif", np.ones((2, 2))))
    model = Model.hierarchy("Site", ["A"], layers={"A": Layer(file)}, directory=directory)
    with pytest.raises(AhpError, match="outside the model's directory"):
        ahpkit.write_overlay(ahpkit.analyze(model.study()), tmp_path / "map.tif")


def test_sidecar_is_not_read(layers, cli, tmp_path):
    sidecar = tmp_path / "rain.tif.aux.xml"
    sidecar.write_text("<PAMDataset><GeoTransform>0, 1, 0, 0, 0, -1</GeoTransform></PAMDataset>")
    assert cli("overlay", "model.yaml", "--output", "map.tif").status == 0
    sidecar.write_text(
        '<PAMDataset><PAMRasterBand band="1"><NoDataValue>0</NoDataValue></PAMRasterBand></PAMDataset>'
    )
    assert (
        "keeps its NoData value in rain.tif.aux.xml"
        in cli("overlay", "model.yaml", "--output", "map.tif").err
    )


def test_map_replaces_only_an_earlier_map(layers, cli, tmp_path):
    def write_map(*arguments):
        return cli("overlay", "model.yaml", "--no-intervals", "--output", *arguments)

    original = write_raster(tmp_path / "other.tif", layers["use"]).read_bytes()
    assert "is not a map from ahpkit" in write_map("other.tif").err
    assert "is an input file" in write_map("lakes.tif", "--overwrite").err
    assert (tmp_path / "other.tif").read_bytes() == original
    assert write_map("other.tif", "--overwrite").status == write_map("other.tif").status == 0
    assert len(read_bands("other.tif")) == 1


def test_report_has_map_areas_and_reproduction(layers, cli, tmp_path):
    breaks = "--class-breaks 2.0 2.5 3.0 4.0"
    assert (
        cli("overlay", "model.yaml", "--output", "m.tif", *breaks.split(), "--report", "r.html").status == 0
    )
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert page.count("data:image/png;base64,") == 2 and "Area (km²)" in page and "different scales" in page
    assert f"ahpkit overlay model.yaml {breaks} --output map.tif" in page


def test_gdal_cache_size_is_restored(tmp_path):
    rasterio.env.set_gdal_config("GDAL_CACHEMAX", 500_000_000)
    run_overlay(tmp_path, {}, np.ones((2, 2)))
    assert rasterio.env.get_gdal_config("GDAL_CACHEMAX") == 500_000_000


def test_missing_extra_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "rasterio", None)
    assert 'pip install "ahpkit[gis]"' in cli("overlay", "model.yaml", "--output", "map.tif").err


def test_layers_round_trip(examples):
    for text in (
        MODEL.replace("less", "less, band: 2, nodata: none"),
        (examples / "solar-farm/model.yaml").read_text(),
    ):
        study = read_model_file("m.yaml", text.encode())
        assert read_model_file("m.yaml", serialize_model(study).encode()).model == study.model


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[10, 20]", "[20, 10]", "line 5: The layer 'Slope' needs breaks in ascending order"),
        ("[5, 3, 1]", "[5, 3]", "2 breaks, which make 3 classes, but 2 scores"),
        ("[5, 3, 1]", "[5, 3, -1]", "A score is from 0"),
        ("2: 1", "2: high", "line 6: The layer 'Use' has 'high'"),
        ("better: less", "better: less, breaks: [1]", "has both breaks and better"),
        ("  Rain:", "  Rian:", "Did you mean 'Rain'"),
        ("  Rain:", "#", "no layer for 'Rain'"),
        ("rain.tif", "rian.tif", "is not a file. Did you mean 'rain.tif'"),
    ],
)
def test_invalid_layer_entry_names_the_cause(old, new, message, layers, cli, tmp_path):
    (tmp_path / "model.yaml").write_text(MODEL.replace(old, new))
    assert message in cli("overlay", "model.yaml", "--output", "map.tif").err
