"""How Till marks what it creates at Stripe, and finds it again."""

import stripe

from acquirers.connectors.stripe.answers import KEY_FIELD, Document, key_of
from acquirers.protocol import Call, CallType

STORE_FIELD, MARK_FIELD, TIP_FIELD = "till_store", "till_mark", "till_tip"


def metadata_for(call: Call) -> dict[str, str]:
    """Not the payment's id: a restore changes that, and a key's parameters may not change."""
    metadata = {KEY_FIELD: call.key, STORE_FIELD: call.merchant_id}
    return metadata | ({MARK_FIELD: call.key_mark} if call.type == CallType.AUTHORIZE else {})


def retrieve(api: stripe.V1Services, intent_id: str) -> Document:
    return api.payment_intents.retrieve(intent_id, {"expand": ["latest_charge"]}).to_dict()


def search(api: stripe.V1Services, key: str) -> Document | None:
    """Search lags, so it is trusted for ids alone, and finding nothing proves nothing."""
    found = api.payment_intents.search({"query": f"metadata['{KEY_FIELD}']:'{key}'"}).data
    intents = (retrieve(api, each.id) for each in found)
    return next((each for each in intents if key_of(each) == key), None)
