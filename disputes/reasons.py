"""The card networks' reason codes, in words."""

# Visa's codes by their category, and Mastercard's.
DISPUTE_REASONS = {
    ("10", "4837", "4870", "4871"): "The cardholder says it was fraud",
    ("11", "4808"): "The sale was not properly authorised",
    ("12", "4834"): "An error in processing, such as a wrong amount or a double charge",
    ("13", "4853"): "A complaint about the goods, the service or a refund",
}


def dispute_reason(code: str) -> str:
    family = code.partition(".")[0]
    reason = next((text for codes, text in DISPUTE_REASONS.items() if family in codes), None)
    return f"{reason} (code {code})" if reason else f"Code {code}"
