import re
import secrets
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest

from tests.support.serving import RespondentClient, extract_text, make_ratio_function

WEIGHTS = {"Cost": 8, "Time": 4, "Comfort": 2, "Risk": 1}


def get_ratio_with_outlier(left, right):
    """Consistent, except that Risk is rated 7 times as important as Cost."""
    outliers = {("Risk", "Cost"): 7, ("Cost", "Risk"): 1 / 7}
    return outliers.get((left, right), WEIGHTS[left] / WEIGHTS[right])


def test_judgments_with_shuffled_sides_are_stored_in_item_order(server):
    study = server.create_study()
    respondents = [study.add_respondent() for _ in range(16)]
    for respondent in respondents:
        respondent.complete_survey(make_ratio_function(**WEIGHTS))

    displayed_pairs = {
        respondent.get_item_names(question) for respondent in respondents for question in respondent.questions
    }
    assert len(displayed_pairs) >= 11  # Of the 12 ways to show six pairs.
    assert (
        len(
            {
                tuple(frozenset(respondent.get_item_names(question)) for question in respondent.questions)
                for respondent in respondents
            }
        )
        > 8
    )
    rows = study.get_judgments()
    assert len(rows) == 16 * 6
    for row in rows:
        assert float(row["value"]) == WEIGHTS[row["a"]] / WEIGHTS[row["b"]]


@pytest.mark.parametrize(("scale", "grade"), [("saaty", 4), ("saaty9", 7), ("power(2,3)", 8)])
def test_signed_grade_maps_to_grade_of_scale(server, scale, grade):
    study = server.create_study(scale=scale, outline="Cost\nTime")
    respondent = study.add_respondent()
    [question] = respondent.questions
    respondent.send_judgment(question, -3)
    [row] = study.get_judgments()
    assert float(row["value"]) == (grade if respondent.get_item_names(question)[1] == row["a"] else 1 / grade)
    assert respondent.payload["topics"][0]["numbers"][3] == str(grade)


def test_survey_payload_on_return_keeps_order_judgments_and_skips(server):
    respondent = server.create_study().add_respondent()
    signed_grades = [8, -8, 0, None, -2]
    for question, signed_grade in zip(respondent.questions, signed_grades, strict=False):
        respondent.send_judgment(question, signed_grade)
    expected = [
        question | {"lead": signed_grade}
        for question, signed_grade in zip(respondent.questions, signed_grades, strict=False)
    ]
    assert respondent.get_payload()["questions"] == [*expected, respondent.questions[5]]


def test_repeated_request_creates_no_duplicate(server):
    study = server.create_study()
    link_token, join_body = study.link_token, {"nonce": secrets.token_hex(18)}
    with ThreadPoolExecutor(4) as pool:
        join_responses = pool.map(
            lambda _: server.request(link_token, "POST", "/api/join", json=join_body), range(8)
        )
        [token] = {response.json()["token"] for response in join_responses}
        respondent = RespondentClient(server, token)
        save_responses = pool.map(
            lambda _: respondent.send_judgment(respondent.questions[0], 2, stamp=5), range(8)
        )
        assert {response.status_code for response in save_responses} == {200}
    assert len(study.get_judgments()) == 1
    assert "1 respondent<" in study.get("/people").text


def test_request_with_lower_sequence_number_is_ignored(server):
    respondent = server.create_study(background="Town").add_respondent()
    for sequence_number, signed_grade, town in [(20, 4, "Oslo"), (10, -1, "Bergen")]:
        assert (
            respondent.send_judgment(respondent.questions[0], signed_grade, stamp=sequence_number).status_code
            == 200
        )
        assert respondent.post("background", answers={"Town": town}, stamp=sequence_number).status_code == 200
    payload = respondent.get_payload()
    assert (payload["questions"][0]["lead"], payload["background"][0]["answer"], payload["stamp"]) == (
        4,
        "Oslo",
        20,
    )


@pytest.mark.parametrize(
    "overrides",
    [
        {"lead": 9},
        {"lead": 1.5},
        {"lead": "3"},
        {"lead": 10**30},
        {"left": 0, "right": 0},
        {"left": 4},
        {"left": -1},
        {"comparison": 1},
        {"stamp": 2**70},
        {"respondent": 1},
    ],
)
def test_invalid_judgment_returns_422(server, overrides):
    respondent = server.create_study().add_respondent()
    response = respondent.send_judgment(
        respondent.questions[0] | overrides, overrides.get("lead", 1), stamp=overrides.get("stamp", 1)
    )
    assert response.status_code == 422 and response.json()["error"]
    assert respondent.get_payload()["stamp"] == 0


@pytest.mark.parametrize("body", [b"", b"[", b"\xff\xfe", b'{"answers": {"Town": "\\ud800"}, "stamp": 1}'])
def test_malformed_body_returns_422(server, body):
    respondent = server.create_study(background="Town").add_respondent()
    assert server.request(respondent.token, "POST", "/api/background", content=body).status_code == 422


def test_background_responses_are_validated_and_exported(server):
    study = server.create_study(background="Your role?\n  Nurse\n  Doctor, junior\nWard")
    respondent = study.add_respondent()
    respondent.send_judgment(respondent.questions[0], 1)
    assert respondent.post("background", answers={"Your role?": "Cook"}, stamp=1).status_code == 409
    assert respondent.post("background", answers={"Ward": "x" * 201}, stamp=1).status_code == 422
    respondent.post("background", answers={"Your role?": "Doctor, junior", "Ward": "=SUM(A1)"}, stamp=1)
    [row] = study.get_judgments()
    assert (row["Your role?"], row["Ward"]) == ("Doctor, junior", "'=SUM(A1)")


def test_finish_with_missing_judgments_returns_409(server):
    respondent = server.create_study().add_respondent()
    for question in respondent.questions[1:]:
        respondent.send_judgment(question, 1)
    assert respondent.post("finish").status_code == 409 and not respondent.get_payload()["finished"]
    respondent.send_judgment(respondent.questions[0], None)
    assert respondent.post("finish").status_code == 200


def test_study_that_is_not_open_returns_423(server):
    study = server.create_study(is_open=False)
    [link] = study.create_links("Ana")
    assert server.request(link.partition("#")[2], "GET", "/api/survey").status_code == 423
    study.post("/state/open")
    open_link, respondent = study.link_token, RespondentClient(server, link.partition("#")[2])
    study.post("/state/closed")
    assert respondent.send_judgment(respondent.questions[0], 1).json() == {"error": "This survey is closed."}
    assert server.request(open_link, "POST", "/api/join", json={"nonce": "x" * 32}).status_code == 423
    study.post("/state/open")
    assert respondent.send_judgment(respondent.questions[0], 1).status_code == 200


def test_shortened_design_varies_by_respondent_and_rejects_other_pairs(server):
    study = server.create_study(outline="\n".join(f"Item {index}" for index in range(10)), design="shortened")
    respondents = [study.add_respondent() for _ in range(3)]
    pair_sets = [
        {frozenset((question["left"], question["right"])) for question in respondent.questions}
        for respondent in respondents
    ]
    assert pair_sets[0] != pair_sets[1] != pair_sets[2]
    assert Counter(item for pair in pair_sets[0] for item in pair) == dict.fromkeys(range(10), 4)
    left, right = next(iter(pair_sets[1] - pair_sets[0]))
    assert respondents[0].send_judgment({"comparison": 0, "left": left, "right": right}, 1).status_code == 422


def test_withdrawn_judgment_is_removed_and_not_restored_by_repeated_request(server):
    study = server.create_study(outline="Cost\nTime")
    respondent = study.add_respondent()
    [question] = respondent.questions
    respondent.send_judgment(question, None, stamp=1)
    assert respondent.post("finish").status_code == 409  # Everything is skipped.
    respondent.send_judgment(question, 2, stamp=2)
    assert respondent.post("finish").status_code == 200
    respondent.send_judgment(question, None, withdraw=True, stamp=3)
    respondent.send_judgment(question, 2, stamp=2)
    payload = respondent.get_payload()
    assert (payload["questions"][0]["lead"], payload["finished"]) == (None, False)
    respondent.send_judgment(question, 4, stamp=4)
    respondent.send_judgment(question, None, withdraw=True, stamp=3)
    assert respondent.get_payload()["questions"][0]["lead"] == 4


def test_review_by_default_returns_no_card(server):
    respondent = server.create_study().add_respondent()
    respondent.complete_survey(get_ratio_with_outlier)
    assert respondent.post("review").json() == {"card": None}


def test_review_of_outlier_returns_card_until_resolved_and_keeps_both_versions(server):
    study = server.create_study(review="yes")
    consistent, inconsistent = study.add_respondent(), study.add_respondent()
    consistent.complete_survey(make_ratio_function(**WEIGHTS))
    assert consistent.post("review").json() == {"card": None}
    inconsistent.complete_survey(get_ratio_with_outlier)
    card = inconsistent.post("review").json()["card"]
    assert (card["kind"], card["cycle"][::2], card["suggested_lead"]) == ("circle", [0, 3], 7)
    assert inconsistent.get_payload()["review"] and inconsistent.post("review").json()["card"] == card

    inconsistent.send_judgment({"comparison": 0, "left": 3, "right": 0}, -7)
    assert inconsistent.post("review").json() == {"card": None}
    assert not inconsistent.get_payload()["review"]
    changed = [
        (first["respondent"], first["a"], first["b"], float(first["value"]), float(revised["value"]))
        for first, revised in zip(study.get_judgments(answers="first"), study.get_judgments(), strict=True)
        if first != revised
    ]
    assert changed == [("r2", "Cost", "Risk", pytest.approx(1 / 7), 8)]
    assert "1 revised" in study.get("/people").text


def test_review_returns_two_cards_with_no_pair_in_common(server):
    respondent = server.create_study(outline="\n".join("ABCDEFG"), review="yes").add_respondent()
    for question in respondent.questions:  # Each item dominates the next three, cyclically.
        respondent.send_judgment(question, 4 if (question["right"] - question["left"]) % 7 < 4 else -4)
    respondent.post("finish")
    cycles, resolved = [], None
    while card := respondent.post("review", resolved=resolved).json()["card"]:
        assert respondent.post("review", resolved=resolved).json()["card"] == card  # A repeated request.
        cycles.append(set(card["cycle"]))
        resolved = {"comparison": 0, "cycle": card["cycle"]}
    assert len(cycles) == 2 and len(cycles[0] & cycles[1]) < 2


def test_adaptive_survey_keeps_each_respondents_plan_and_rejects_other_pairs(server):
    study = server.create_study(outline="\n".join("ABCDEFGH"), design="adaptive", pair_budget="12")
    respondent, other = study.add_respondent(), study.add_respondent()
    pairs = [{question["left"], question["right"]} for question in respondent.questions]
    assert len(pairs) == 12 and min(Counter(item for pair in pairs for item in pair).values()) >= 2
    other.complete_survey(make_ratio_function(**dict(zip("ABCDEFGH", range(1, 9), strict=True))))
    assert respondent.get_payload()["questions"] == respondent.questions
    left, right = next(pair for pair in combinations(range(8), 2) if set(pair) not in pairs)
    assert respondent.send_judgment({"comparison": 0, "left": left, "right": right}, 1).status_code == 422
    assert respondent.post("finish").status_code == 409
    assert len(study.get_judgments()) == 12


def test_best_worst_survey_keeps_only_judgments_that_agree_with_picks(server):
    respondent = server.create_study(design="best-worst").add_respondent()

    def pick(best, worst, stamp):
        body = {"comparison": 0, "best": best, "worst": worst, "stamp": stamp}
        return respondent.post("extremes", **body, fingerprint=respondent.payload["fingerprint"]).status_code

    def list_grades():
        questions = respondent.get_payload()["questions"]
        return {(question["left"], question["right"]): question.get("lead") for question in questions}

    assert [pick(1, 1, 1), pick(0, 4, 1), pick(0, 3, 1)] == [422, 422, 200]
    assert list(list_grades()) == [(0, 3), (0, 1), (0, 2), (1, 3), (2, 3)]
    for question in respondent.get_payload()["questions"]:
        assert respondent.send_judgment(question, -1, stamp=2).status_code == 409
        assert respondent.send_judgment(question, 2, stamp=2).status_code == 200
    assert [pick(None, None, 3), pick(1, 3, 4), pick(0, 3, 1)] == [200] * 3  # A stale skip, and a repeat.
    assert respondent.send_judgment({"comparison": 0, "left": 0, "right": 2}, 2, stamp=2).status_code == 200
    assert list_grades() == {(1, 3): 2, (1, 0): None, (1, 2): None, (0, 3): 2, (2, 3): 2}
    assert respondent.post("finish").status_code == 409


def test_messages_are_in_language_of_study(server):
    link_token = server.create_study(language="fa").link_token
    catalog = server.request(link_token, "GET", "/api/messages").json()
    assert (catalog["language"], catalog["direction"]) == ("fa", "rtl")
    error = server.request("0" * 36, "GET", "/api/survey").json()["error"]
    assert catalog["messages"][error].startswith("این پیوند")


def test_preview_reviews_best_worst_judgments_without_contradicting_picks(server):
    study = server.create_study(outline="Cost\nTime\nRisk", design="best-worst", review="yes", language="es")
    assert study.get("/preview/messages").json()["language"] == "es"
    signed_grades = {
        (0, 2): 2,
        (0, 1): 8,
        (1, 2): 1,
    }  # Cost over Time is 9, but Cost over the worst is only 3.
    responses = [
        {"comparison": 0, "left": a, "right": b, "lead": grade} for (a, b), grade in signed_grades.items()
    ]
    body = {"responses": responses, "extremes": {0: {"best": 0, "worst": 2}}}
    card = study.post("/preview.json", json=body).json()["card"]
    assert card["kind"] == "strength" and {card["cycle"][0], card["cycle"][-1]} != {1, 2}
    resolved = [{"comparison": 0, "cycle": card["cycle"]}]
    assert study.post("/preview.json", json=body | {"resolved": resolved}).json() == {"card": None}


def test_deciding_alone_by_best_worst_shows_ranking_and_input_based_cr(server):
    fields = {"outline": "Cost\nTime\nRisk", "alternatives": "Bus\nTrain", "design": "best-worst"}
    study = server.create_study(is_open=False, alone="yes", **fields)
    respondent = RespondentClient(server, re.search(r'data-token="(\w+)"', study.get("/decide").text)[1])
    for index, worst in enumerate([2, 1, 1, 1]):
        fingerprint = respondent.payload["fingerprint"]
        respondent.post("extremes", comparison=index, best=0, worst=worst, fingerprint=fingerprint, stamp=1)
    for question in respondent.get_payload()["questions"]:
        respondent.send_judgment(question, 2)
    text = extract_text(study.get("/feedback"))
    assert "Overall ranking Bus 75.0%" in text and "Input-based CR 1.000, above" in text
    assert "These answers contradict each other" in text
