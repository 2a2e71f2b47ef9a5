"""A database that release 0.1.0 wrote opens without loss. `expected.json` holds what that release served from it."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from ahpkit.analysis.options import Settings
from ahpkit.web.jobs.stored_study import DatabaseSource, ResultQuery
from tests.support.serving import RespondentClient, ServerProcess, StudyClient

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "release-0.1.0"
EXPECTED = json.loads((FIXTURE_DIRECTORY / "expected.json").read_text(encoding="utf-8"))
STUDIES = {int(study_id): study for study_id, study in sorted(EXPECTED["studies"].items())}
QUERIES = [(study_id, key) for study_id, study in STUDIES.items() for key in study["exports"]]
SURVEY_ID, DRAFT_ID, SINGLE_RESPONDENT_ID, MODEL_FILE_ID, SHORTENED_ID, SIMILAR_NAMES_ID = STUDIES


def restore_database(data_directory):
    with closing(sqlite3.connect(data_directory / "ahpkit.sqlite")) as connection:
        connection.executescript((FIXTURE_DIRECTORY / "ahpkit.sql").read_text(encoding="utf-8"))
    return data_directory


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ServerProcess(restore_database(tmp_path_factory.mktemp("release"))) as server:
        yield server
        assert server.stderr == ""


def get_study(server, study_id):
    return StudyClient(server, f"/studies/{study_id}")


def test_owner_token_and_study_list_are_kept(server):
    assert server.token == EXPECTED["owner_token"]
    home = server.get("/").text
    assert all(study["title"] in home for study in STUDIES.values())


@pytest.mark.parametrize("study_id", STUDIES)
def test_owner_pages_open_and_model_is_kept(server, study_id):
    study = get_study(server, study_id)
    for path in ("", "/edit", "/people", "/results"):
        assert study.get(path).status_code == 200
    assert study.get("/model.yaml").text == STUDIES[study_id]["model"]
    assert study.get("/preview.json").json()["fingerprint"] == STUDIES[study_id]["fingerprint"]


def test_open_links_keep_their_state(server):
    statuses = [server.request(study["link"], "GET", "/api/survey").status_code for study in STUDIES.values()]
    assert statuses == [200, 423, 401, 423, 200, 200]


def test_personal_links_keep_their_numbers_and_labels(server):
    text = get_study(server, SURVEY_ID).get("/links.csv").text
    rows = re.findall(r"(r\d+),(.+),http\S+#(\w+),(\w+)", text)
    tokens = list(STUDIES[SURVEY_ID]["pages"])
    assert rows == [
        ("r1", "Ada Example", tokens[0], "yes"),
        ("r2", "李 示例", tokens[1], "yes"),
        ("r3", "Never Answers", tokens[2], "no"),
    ]


@pytest.mark.parametrize(("study_id", "key"), QUERIES)
def test_export_equals_release_export(server, study_id, key):
    version, subset = key.split()
    response = get_study(server, study_id).get("/answers.csv", params={"answers": version, "people": subset})
    assert response.content.decode("utf-8-sig").splitlines() == STUDIES[study_id]["exports"][key]


@pytest.mark.parametrize(("study_id", "key"), QUERIES)
def test_results_equal_release_results(server, study_id, key):
    expected = STUDIES[study_id]["results"][key]
    version, respondents = key.split()
    query = ResultQuery(answers=version, people=respondents)
    settings = Settings(aggregate="judgments")  # The robust estimator has changed since that release.
    analysis = DatabaseSource(
        server.data_directory / "ahpkit.sqlite", study_id, query, settings
    ).get_analysis()
    assert [result.name for result in analysis.comparisons] == list(expected["weights"])
    for result in analysis.comparisons:
        weights = dict(zip(result.items, result.weights, strict=True))
        assert weights == pytest.approx(expected["weights"][result.name], abs=1e-5)
        individual_weights = expected["individual_weights"][result.name]
        assert [analysis.study.respondents[index] for index in result.respondent_indices] == list(
            individual_weights
        )
        np.testing.assert_allclose(
            result.individuals.weights, np.array(list(individual_weights.values()), float), atol=1e-5
        )
    if expected["scores"]:
        scores = dict(zip(analysis.decision.alternatives, analysis.decision.scores, strict=True))
        assert scores == pytest.approx(expected["scores"], abs=1e-5)


def test_respondents_resume_with_same_questions_and_can_save(tmp_path):
    with ServerProcess(restore_database(tmp_path)) as server:
        get_study(server, MODEL_FILE_ID).post("/state/open")
        for study in STUDIES.values():
            for token, expected in study["pages"].items():
                respondent = RespondentClient(server, token)
                payload = respondent.payload
                assert expected == {
                    **{key: payload[key] for key in ("fingerprint", "finished", "stamp")},
                    "background": [question["answer"] for question in payload["background"]],
                    "questions": [
                        [
                            *map(question.get, ("comparison", "left", "right")),
                            question.get("lead", "unanswered"),
                        ]
                        for question in payload["questions"]
                    ],
                }
                response = respondent.send_judgment(payload["questions"][0], 1, stamp=payload["stamp"] + 1)
                assert response.status_code == 200
                assert respondent.get_payload()["questions"][0]["lead"] == 1

        # The form now rejects these names, but the study has judgments and cannot rename them.
        form = {"goal": "Similar names", "outline": "Misc\nMisc.\nCost", "title": "A new title"}
        assert get_study(server, SIMILAR_NAMES_ID).post("/edit", form).status_code == 303
