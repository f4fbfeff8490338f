"""Notices a restore, and closes the gap between the restored books and what the banks were told."""

from operations.restores.reconciliation import reconcile, resume
from operations.restores.watcher import start, watch

__all__ = ["reconcile", "resume", "start", "watch"]
