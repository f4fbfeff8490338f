"""The acquirers' webhooks: verified, stripped of card details, stored, and then acted on."""
