import pytest
from django.core.exceptions import ValidationError

from acquirers.connectors.adyen.account import Service
from tests.support import adyen

TEST = {"merchant_account": "Shop"}
LIVE = TEST | {"live_prefix": "1797a841fbb37ca7-Shop", "region": "us"}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"secret": ""}, "API key"),
        ({"secret": "AQE\nkey"}, "API key"),
        ({"report_secret": "two words"}, "report secret"),
        ({"webhook_secret": ""}, "HMAC key"),
        ({"webhook_secret": "whsec_1"}, "hexadecimal"),
        ({"options": {}}, "merchant_account"),
        ({"options": {"merchant_account": "../Shop"}}, "merchant_account"),
        ({"options": TEST | {"live": True}}, "options are"),
        ({"options": TEST | {"region": "eu"}}, "live_prefix"),
        ({"options": LIVE | {"live_prefix": "example.com/"}}, "live_prefix"),
        ({"options": LIVE | {"region": ["eu"]}}, "eu, us, au, apse"),
    ],
)
def test_a_wrong_setting_is_named(fields, words):
    with pytest.raises(ValidationError, match=words):
        adyen.connector(**fields)


def test_only_an_account_with_a_live_prefix_is_given_the_live_hosts():
    test, live = (adyen.connector(url="", options=each) for each in (TEST, LIVE))

    assert (test.is_live, live.is_live) == (False, True)
    assert [test.account.url_of(each) for each in Service] == [
        "https://device-api-test.adyen.com/v1",
        "https://checkout-test.adyen.com/v72",
        "https://ca-test.adyen.com/ca/services/DisputeService/v30",
        "https://ca-test.adyen.com/reports",
    ]
    assert [live.account.url_of(each) for each in Service] == [
        "https://device-api-live-us.adyen.com/v1",
        "https://1797a841fbb37ca7-Shop-checkout-live.adyenpayments.com/checkout/v72",
        "https://ca-live.adyen.com/ca/services/DisputeService/v30",
        "https://ca-live.adyen.com/reports",
    ]


def test_a_url_replaces_every_host():
    account = adyen.connector(url="http://127.0.0.1:1/adyen/", options=LIVE).account

    assert {account.url_of(each).removesuffix(each) for each in Service} == {
        "http://127.0.0.1:1/adyen/"
    }
