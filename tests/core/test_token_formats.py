import pytest
from django.core.exceptions import ValidationError

from acquirers.models import Acquirer
from payments.models import Payment
from tests.support.books import failed_checks
from tests.support.point_of_sale import ok, problem

REFUSED = (400, "card_data_refused")
TOKEN, CARD = "4895370000000007", "4111111111111111"


def test_a_declared_token_passes_as_the_payment_method_and_nowhere_else(pos, wire):
    assert problem(pos.hold(token=TOKEN)) == REFUSED
    Acquirer.objects.filter(pk="summit").update(token_formats="489537##########")
    assert problem(pos.hold(token=TOKEN)) == REFUSED  # This store does not use that acquirer.
    Acquirer.objects.filter(pk="harbor").update(
        token_formats="tok_visa__################, 489537##########"
    )

    for fields in ({"token": CARD}, {"token": f"{TOKEN} {CARD}"}, {"reference": TOKEN}):
        assert problem(pos.hold(**fields)) == REFUSED
    assert not Payment.objects.exists()
    assert pos.hold(token=TOKEN).json()["decline_code"] == "invalid_token"  # The bank's word.
    ok(pos.sale(token=f"tok_visa__{TOKEN}"), 201)
    assert not failed_checks()


@pytest.mark.parametrize("formats", ["################", "4###############", "489537#, .*"])
def test_a_format_that_would_admit_any_real_card_cannot_be_declared(formats):
    with pytest.raises(ValidationError, match="six digits"):
        Acquirer._meta.get_field("token_formats").clean(formats, None)


def test_an_order_number_is_taken_and_found_whatever_its_check_digit(pos, store):
    for reference in (f"260602-143000-000{counter}" for counter in range(10)):
        pos.held(reference=reference)
        found = ok(pos.get(f"/v1/merchants/{store.id}/payments?reference={reference}"))
        assert [each["reference"] for each in found["results"]] == [reference]
