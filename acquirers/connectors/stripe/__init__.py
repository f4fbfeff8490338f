"""Stripe: Terminal readers driven from the server, holds, webhooks, payouts and disputes."""
