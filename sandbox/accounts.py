"""The accounts at the pretend banks that the demo and `till sandbox` both use."""

import hmac

READERS = {"adyen": "V400m-324688179", "stripe": "tmr_DemoCounter"}
"""Each processor's one reader. A processor's name is also its connector's and its acquirer's."""
MERCHANT_ACCOUNT = "LatteLanePOS"
# Made-up numbers with the right check digits.
OPERATOR_ACCOUNTS = {
    "USD": {"bank_code": "110000000", "number": "000111222333", "company_id": "1000000001"},
    "EUR": {"bank_code": "TESTDEFFXXX", "number": "DE89370400440532013000"},
}


def credentials(processor: str, *, secret: str) -> dict[str, str]:
    """They come from one lasting secret, so a webhook that waits for the next run verifies."""

    def key(purpose: str) -> str:
        return hmac.digest(secret.encode(), f"{processor} {purpose}".encode(), "sha256").hex()

    if processor == "stripe":
        return {"api_key": f"sk_test_{key('api')}", "webhook_secret": f"whsec_{key('webhooks')}"}
    return {
        "api_key": key("api"),
        "webhook_secret": key("webhooks"),
        "webhook_password": key("terminals"),
        "report_key": key("reports"),
        "merchant_account": MERCHANT_ACCOUNT,
    }
