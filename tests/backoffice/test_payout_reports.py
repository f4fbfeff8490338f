from django.core.files.uploadedfile import SimpleUploadedFile

from settlement.models import Adjustment, ResultFile
from tests.support.books import balances, open_exceptions
from tests.support.factories import UserFactory
from tests.support.payouts import row
from worklist.models import WorkException

RESULTS, EXCEPTIONS = "/admin/settlement/resultfile/", "/admin/worklist/workexception/"


def test_staff_upload_a_report_read_its_rows_and_book_the_unexplained_one(payer, pos, client):
    client.force_login(UserFactory(is_staff=True, is_superuser=True))
    sold = pos.sold(1000)
    payer.charge_back(sold, 300)
    rows = row("sale", sold, 1000), row("chargeback", sold, -300), row("other", "rent-1", -200)
    upload = {"acquirer": "harbor", "file": SimpleUploadedFile("b.csv", payer.report(*rows))}

    said = client.post(f"{RESULTS}upload/", upload, follow=True).text

    assert "1 adjustments, 1 payout_unexplained, 1 settled" in said
    report = client.get(f"{RESULTS}{ResultFile.objects.get().pk}/change/").text
    assert ("$5.00" in report, "rent-1" in report) == (True, True)
    rent = Adjustment.objects.get(kind="other")
    assert "Other: -$2.00" in client.get(f"/admin/settlement/adjustment/{rent.pk}/change/").text
    story = client.get(f"/admin/payments/payment/{sold['payment_id']}/change/").text
    assert "Adjustment cleared" in story
    exception = WorkException.objects.get()
    page = client.get(f"{EXCEPTIONS}{exception.pk}/change/").text
    assert ('value="book_row"' in page, 'value="close"' in page) == (True, False)

    answers = {"store": pos.store.pk, "reason": "Its reader's rent.", "confirmed": 1}
    client.post(EXCEPTIONS, {"action": "book_row", "_selected_action": exception.pk} | answers)

    assert (open_exceptions(), balances()["acquirer_receivable"]) == ([], 500)
