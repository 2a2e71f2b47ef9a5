"""Smoke-test the installed ahpkit package, in a directory outside the checkout."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import ahpkit
from ahpkit.survey.translation import LANGUAGES, build_page_catalog
from tests.support.serving import ServerProcess

ROOT = Path(__file__).resolve().parents[1]
COMMAND = shutil.which("ahpkit", path=Path(sys.executable).parent)


def check_commands(directory: Path) -> None:
    def run_ahpkit(*arguments: str) -> bytes:
        return subprocess.run([COMMAND, *arguments], cwd=directory, check=True, stdout=subprocess.PIPE).stdout

    (park,) = json.loads(run_ahpkit("analyze", "park-survey.csv", "--json"))["comparisons"]
    assert max(park["weights"], key=park["weights"].get) == "Safety"
    run_ahpkit("repair", "park-survey.csv", "--output", "repaired.xlsx")
    (repaired,) = json.loads(run_ahpkit("analyze", "repaired.xlsx", "--json"))["comparisons"]
    assert park["share_failing"] > repaired["share_failing"] == 0
    run_ahpkit(
        "analyze", "laptop.yaml", "--report", "report.html", "--report", "report.xlsx", "--figures", "figures"
    )
    run_ahpkit("analyze", "laptop-criteria.csv", "--report", "report.docx")
    assert b"Aero ranks first" in (directory / "report.html").read_bytes()
    assert b"matrix" in run_ahpkit("inspect", "laptop-criteria.csv", "--report", "regions.html")
    run_ahpkit("overlay", "solar-farm/model.yaml", "--output", "map.tif", "--report", "map.html")
    run_ahpkit("questionnaire", "Cost", "Time", "--language", "es", "--output", "form.html")
    assert "¿Cuál es más importante?" in (directory / "form.html").read_text(encoding="utf-8")
    assert all(build_page_catalog(language)["messages"] for language in LANGUAGES if language != "en")


def check_server(directory: Path) -> None:
    with ServerProcess(directory / "data") as server:
        static_paths = re.findall(r'"(/static/[^"]+)"', server.client.get("/").text)
        assert static_paths
        assert all(server.client.get(path).status_code == 200 for path in static_paths)
        study = server.create_study(language="es")
        assert study.get("/preview/messages").json()["language"] == "es"
        respondent = study.add_respondent()
        assert respondent.send_judgment(respondent.questions[0], 3).is_success
        assert len(study.get_judgments()) == 1


if __name__ == "__main__":
    assert not Path(ahpkit.__file__).is_relative_to(ROOT / "src"), "This Python runs the checkout itself."
    with tempfile.TemporaryDirectory() as temporary_directory:
        shutil.copytree(ROOT / "examples", temporary_directory, dirs_exist_ok=True)
        check_commands(Path(temporary_directory))
        check_server(Path(temporary_directory))
    print(f"The installed ahpkit {ahpkit.__version__} runs every main job.")
