"""The night's steps. Any number of workers may take them at once."""

from settlement.batches import claims
from settlement.delivery import transmission
from settlement.results import chunks, polls

STEPS = (
    claims.claim_next_part,
    transmission.send_next_part,
    transmission.send_next_manifest,
    polls.collect_next_inbox,
    chunks.apply_next_result,
)
