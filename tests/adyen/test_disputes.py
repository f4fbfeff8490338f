"""A store's answer, as the documents and the defense that Adyen takes."""

from base64 import b64decode
from io import BytesIO

import pytest
from pypdf import PdfReader

from acquirers.capabilities.disputes import AnswerRefused
from acquirers.connectors.adyen.pdf import pdf_of
from acquirers.protocol import TryLater
from tests.support.adyen import HANG_UP

DONE = {"disputeServiceResult": {"success": True}}
FILES = {"first round.pdf": b"old", "Receipt.JPG": b"new"}


def offer(*codes, supplied=False):
    places = [
        {"defenseDocumentTypeCode": code, "requirementLevel": level, "available": supplied}
        for code, level in (("TIDorInvoice", "Optional"), ("DefenseMaterial", "Required"))
    ]
    defenses = [{"defenseReasonCode": code, "defenseDocumentTypes": places} for code in codes]
    return DONE | {"defenseReasons": defenses}


def refusal(words):
    return {"disputeServiceResult": {"success": False, "errorMessage": words}}


def lines_in(pdf):
    pages = PdfReader(BytesIO(pdf), strict=True).pages
    return [line for page in pages for line in page.extract_text().splitlines()]


@pytest.fixture
def contest(connector):
    def answer(files=FILES):
        connector.disputes.answer("CASE", accepts=False, text="She signed.", files=files)

    return answer


def test_the_latest_file_and_the_text_go_under_the_general_defense(stand_in, contest):
    stand_in.script(offer("GoodsNotReturned", "SupplyDefenseMaterial"), DONE, DONE)

    contest()

    _, supplied, defended = (each.body for each in stand_in.requests)
    file, text = supplied["defenseDocuments"]
    assert (file["defenseDocumentTypeCode"], file["contentType"]) == (
        "DefenseMaterial",
        "image/jpeg",
    )
    assert b64decode(file["content"]) == b"new"
    assert lines_in(b64decode(text["content"])) == ["She signed."]
    assert defended["defenseReasonCode"] == "SupplyDefenseMaterial"


def test_text_alone_is_the_required_document(stand_in, contest):
    stand_in.script(offer("OnlyDefense"), DONE, DONE)

    contest(files={})

    [text] = stand_in.requests[1].body["defenseDocuments"]
    assert text["defenseDocumentTypeCode"] == "DefenseMaterial"


def test_a_repeat_supplies_no_document_twice(stand_in, contest):
    general = "SupplyDefenseMaterial"
    stand_in.script(offer(general), HANG_UP, offer(general, supplied=True), DONE)

    with pytest.raises(TryLater):
        contest()
    contest()

    assert stand_in.story()[2:] == ["retrieveApplicableDefenseReasons", "defendDispute"]


@pytest.mark.parametrize(
    ("given", "error", "words"),
    [
        (offer("GoodsNotReturned", "GoodsWereAsDescribed"), AnswerRefused, "Customer Area"),
        (refusal("Too late for 4111111111111111"), AnswerRefused, r"Too late for \[card\]"),
        ((422, {"errorCode": "702"}), AnswerRefused, "702"),
        ((403, {"errorCode": "010"}), TryLater, "403"),
        ("<html>", TryLater, "did not answer"),
    ],
)
def test_an_answer_is_given_up_only_when_adyen_will_never_take_it(
    stand_in, contest, given, error, words
):
    stand_in.script(given)

    with pytest.raises(error, match=words):
        contest()
    assert len(stand_in.requests) == 1


def test_a_stores_text_stays_text_in_a_well_formed_pdf():
    pdf = pdf_of("Café €5 ) Tj endstream \\\nЩи\n" + "word " * 1000)

    assert lines_in(pdf)[:2] == ["Café €5 ) Tj endstream \\", "Shchi"]
    assert " ".join(lines_in(pdf)).count("word") == 1000
    assert len(PdfReader(BytesIO(pdf)).pages) == 2
