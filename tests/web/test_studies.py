import html
import re

import segno

from ahpkit.web import limits
from tests.support.serving import parse_csv


def test_renewed_link_keeps_existing_respondents(server):
    study = server.create_study()
    old_token, respondent = study.link_token, study.add_respondent()
    study.post("/link")
    assert server.request(old_token, "GET", "/api/survey").status_code == 401
    assert respondent.send_judgment(respondent.questions[0], 1).status_code == 200


def test_markup_in_names_is_escaped_on_every_page(server):
    markup = "<script>alert(1)</script>"
    study = server.create_study(
        goal=f"{markup} goal", outline=f"{markup}\n\"'><b>", introduction=f"</textarea>{markup}"
    )
    study.create_links(markup, "=SUM(A1)")
    study.add_respondent().complete_survey(lambda *_: 3)
    for path in ("", "/edit", "/people", "/people/1/delete", "/delete", "/results", "/report"):
        text = study.get(path).text
        assert markup not in text and markup in html.unescape(text), path
    assert parse_csv(study.get("/links.csv"))[1]["name"] == "'=SUM(A1)"


def test_invitation_keeps_existing_link_and_rejects_duplicate_name(server):
    study = server.create_study()
    assert study.create_links("Ana", "Ben")[1:] == study.create_links("Ben")
    assert study.post("/people", {"labels": "Cy\nCy"}).status_code == 422
    assert len(parse_csv(study.get("/links.csv"))) == 2


def test_qr_code_encodes_open_link(server):
    study = server.create_study()
    expected = segno.make_qr(f"{server.origin}/answer#{study.link_token}", error="m").svg_inline()
    assert re.search(r' d="M4 4\.5.+?"', expected)[0] in study.get("/qr.svg").text


def test_documentation_states_each_limit(examples):
    documentation = (
        (examples.parent / "docs" / "web.md").read_text(encoding="utf-8").partition("## Limits")[2]
    )
    for name in filter(str.isupper, vars(limits)):
        value = getattr(limits, name)
        assert re.search(rf" {value:,}\b", documentation) or f"{value / 1e6:g} MB" in documentation, name
