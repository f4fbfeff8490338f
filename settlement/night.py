"""The night's steps. Any number of workers may take them at once."""

from settlement import applying, claiming, inboxes, sending

STEPS = (
    claiming.claim_next_part,
    sending.send_next_part,
    sending.send_next_manifest,
    inboxes.collect_next_inbox,
    applying.apply_next_result,
)
