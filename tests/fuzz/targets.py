"""Every parser that Till has written for bytes from outside, grouped by entry point."""

from tests.fuzz import files, messages, seeds
from tests.fuzz.rules import Target

TARGETS = {
    "results": Target(files.result_file, seeds.results),
    "adyen_reports": Target(files.adyen_report, seeds.adyen_reports),
    "statements": Target(files.statement, seeds.statements),
    "returns": Target(files.returns, seeds.returns),
    "store_lists": Target(files.stores, seeds.store_lists),
    "typed_texts": Target(files.typed_text, seeds.typed_texts),
    "adyen_messages": Target(messages.adyen_message, seeds.adyen_messages),
    "stripe_messages": Target(messages.stripe_message, seeds.stripe_messages),
    "bank_answers": Target(messages.bank_answer, seeds.bank_answers),
    "iso8583": Target(messages.iso_stream, messages.iso_seeds),
    "api_bodies": Target(messages.api_body, seeds.api_bodies),
}
