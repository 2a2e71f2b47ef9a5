"""Encodings, binary files, lock files and the DataFrames of other libraries."""

import io
import random
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest

import ahpkit
from ahpkit.errors import AhpError
from ahpkit.io.reader import read
from ahpkit.io.sources.loading import InMemoryFile
from ahpkit.io.summary import describe_study
from tests.io.reading import (
    RESPONDENT_1,
    RESPONDENT_2,
    assert_judgments,
    build_text_file,
    build_workbook,
    format_notes,
)

MATRIX = ",{0},{1},{2}\r\n{0},1,3,5\r\n{1},1/3,1,1/2\r\n{2},1/5,2,1\r\n"
ENGLISH = MATRIX.format("Cost", "Time", "Risk")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("big5", "成本 時間 風險"),
        ("cp874", "ราคา เวลา คุณภาพ"),
        ("cp932", "価格 時間 品質"),
        ("cp949", "가격 품질 서비스"),
        ("cp1250", "Költség Idő Minőség"),
        ("cp1251", "Вартість Час Якість"),
        ("cp1252", "Diseño Precio Ubicación"),
        ("cp1253", "Κόστος Χρόνος Ποιότητα"),
        ("cp1254", "Maliyet Güvenlik Ulaşım"),
        ("cp1255", "עלות זמן איכות"),
        ("cp1256", "التكلفة الوقت الجودة"),
        ("cp1257", "Kaina Kokybė Laikas"),
        ("gbk", "价格 质量 服务"),
        ("mac_roman", "Qualité Coût Délai"),
        ("utf-16", "Cost Time Risk"),
    ],
)
def test_read_detects_and_names_a_legacy_encoding(encoding, names):
    study = read(build_text_file(MATRIX.format(*names.split()), encoding=encoding))
    assert study.comparisons[0].items == tuple(names.split())
    codec = {"big5": "big5hkscs", "gbk": "gb18030", "mac_roman": "mac-roman"}.get(encoding, encoding)
    assert describe_study(study)[0].startswith(f"Read as a matrix (encoding {codec}):")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("name", ["Cost", "Coût", "~{ab~}", "C+AGE-x", "<meta charset=cp1251>é"])
def test_read_neither_misreads_nor_names_utf8(encoding, name):
    study = read(build_text_file(MATRIX.format(name, "Time", "Risk"), encoding=encoding))
    assert (study.comparisons[0].items[0], study.source.layout) == (name, "a matrix")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251"])
def test_read_detects_an_encoding_whose_first_non_ascii_byte_is_late(encoding):
    lines = [
        "respondent,a,b,value",
        *(f"r{index},Cost,Time,3" for index in range(20_000)),
        "r0,Стоимость,Качество,2",
    ]
    assert len(read(build_text_file("\n".join(lines), encoding=encoding)).comparisons[0].items) == 4


def build_zip(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return stream.getvalue()


def build_database():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE answers (value)")
        return connection.serialize()


NOISE = random.Random(0).randbytes(2000)
BINARY_FILES = {
    "photo.png": b"\x89PNG\r\n\x1a\n" + NOISE,
    "photo.jpg": b"\xff\xd8\xff\xe0\x00\x10JFIF" + NOISE,
    "paper.pdf": b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n",
    "answers.zip": build_zip({"answers.csv": ENGLISH}),
    "empty.zip": build_zip({}),
    "paper.docx": build_zip({"[Content_Types].xml": "<Types/>", "word/document.xml": "<document/>"}),
    "paper.odt": build_zip({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": "<a/>"}),
    "paper.doc": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + "WordDocument\0".encode("utf-16-le") + NOISE,
    "survey.db": build_database(),
    "noise.csv": NOISE,
}


@pytest.mark.parametrize("name", BINARY_FILES)
def test_read_binary_file_raises_not_a_table(name):
    with pytest.raises(AhpError, match=f"^{name} is not a table") as error:
        read(InMemoryFile(name, BINARY_FILES[name]))
    assert "encoding" not in str(error.value)
    assert "password" not in str(error.value)


@pytest.mark.parametrize("name", ["~$r1.xlsx", "._r1.xlsx", ".~lock.r1.xlsx#", ".DS_Store"])
def test_read_skips_lock_and_metadata_files(tmp_path, name):
    (tmp_path / "r1.xlsx").write_bytes(build_workbook({"Sheet1": ENGLISH}).data)
    (tmp_path / name).write_bytes(b"\x03Ana" + b" " * 51 + b"\x03\x00A\x00n\x00a\x00" + b" \x00" * 51)
    for sources in (
        str(tmp_path / "*"),
        [InMemoryFile(path.name, path.read_bytes()) for path in tmp_path.iterdir()],
    ):
        assert_judgments(study := read(sources), RESPONDENT_1)
        assert "Skipped: 1 lock or metadata file" in format_notes(study)
    with pytest.raises(AhpError, match="lock or metadata file, not a table"):
        read(tmp_path / name)


@pytest.mark.parametrize("lazy", [False, True])
def test_read_and_analyze_accept_a_polars_frame(lazy):
    polars = pytest.importorskip("polars")
    columns = {
        "Cost vs Time": [3, 1 / 7, None],
        "Cost vs Risk": [5, 1, None],
        "Time vs Risk": ["1/2", "9", None],
    }
    frame = polars.DataFrame({"id": ["r1", "r2", "r3"], **columns}, strict=False)
    frame = frame.lazy() if lazy else frame
    assert_judgments(study := read(frame), RESPONDENT_1, RESPONDENT_2)
    assert list(study.respondents) == ["r1", "r2"]
    assert ahpkit.analyze(frame).comparisons[0].weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("source", [3, None, {"a": 1}, object()])
def test_read_raises_ahp_error_for_an_unsupported_source(source):
    with pytest.raises(AhpError, match="Cannot read a"):
        read(source)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/stdin to be a symbolic link")
def test_read_records_the_file_behind_a_stream(tmp_path):
    (path := tmp_path / "matrix.csv").write_text(ENGLISH)
    script = "import ahpkit; print(ahpkit.read('-').source.files[0].resolved_path)"
    with path.open("rb") as stream:
        output = subprocess.check_output([sys.executable, "-c", script], stdin=stream, text=True)
        stream.seek(0)
        assert read(stream).source.files[0].resolved_path == path.resolve()
    assert output.strip() == str(path.resolve())


def test_superdecisions_import_gives_an_uncompared_item_the_weight_zero():
    text = """
        c-network readAllCompares -network $net -source {
        2
        Goal
        1
        Trip
        Alternatives
        3
        Bus
        Ferry
        Train
        2 0,0 1,1
        0.000000 1.000000
        0.000000 0.000000
        0,0,1
        3 0,0 1,1 2,2
        0.000000 3.000000
        0.000000
        }
        """
    study = read(build_text_file(text, "trip.sdmod"))
    decision = ahpkit.analyze(study).decision
    assert dict(zip(decision.alternatives, decision.scores, strict=True)) == pytest.approx(
        {"Bus": 0.75, "Ferry": 0, "Train": 0.25}
    )
    assert "weight 0 in 'Trip', because never compared: 'Ferry'" in format_notes(study)


def test_read_names_the_legacy_encoding_of_a_mapping_file():
    mapping = build_text_file("names: {Cost: Стоимость, Time: Время, Risk: Риск}", "mapping.yaml", "cp1251")
    study = read(build_text_file(ENGLISH), mapping=mapping)
    assert study.comparisons[0].items == ("Стоимость", "Время", "Риск")
    assert study.source.layout == "a matrix (encoding cp1251)"


@pytest.mark.parametrize("model_encoding", [None, "cp1251"])
def test_read_names_the_legacy_encoding_of_a_model_table(tmp_path, model_encoding):
    (tmp_path / "table.csv").write_text("name,Price\nМосква,1\nНовосибирск,2\n", encoding="cp1251")
    (tmp_path / "model.yaml").write_text(
        "format: 1\ngoal: Site\ncriteria: [Price, Looks]\nmeasures: {Price: less}\ntable: table.csv\n"
    )
    study = read(tmp_path / "model.yaml", encoding=model_encoding)
    assert study.source.layout == "a model file (encoding cp1251)"


@pytest.mark.parametrize(
    "names", ["Größe Qualität Preis", "Diseño Ubicación Precio", "Preço Localização Risco"]
)
def test_read_detects_cp1252_from_the_header_of_a_long_survey(names):
    header = "id,{0} vs {1},{0} vs {2},{1} vs {2}\n".format(*names.split())
    survey = header + "".join(f"{index},3,1/5,7\n" for index in range(200))
    assert read(build_text_file(survey, encoding="cp1252")).comparisons[0].items == tuple(names.split())


def test_read_directory_gives_one_remedy(tmp_path):
    with pytest.raises(AhpError, match=r"is a directory.*\*\.csv\.$"):
        read(tmp_path)


def test_read_truncated_workbook_does_not_suggest_a_password():
    with pytest.raises(AhpError, match="Copy it again"):
        read(InMemoryFile("a.xlsx", build_workbook({"a": ENGLISH}).data[:2000]))
