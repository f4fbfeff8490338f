"""Limits each key's requests. Each process counts for itself, so no tap waits on a shared count."""

import threading
import time
from collections import Counter

from django.conf import settings

from core.api.problems import RateLimited

_counts: Counter[str] = Counter()
_second = 0
_lock = threading.Lock()


def count_request(key_id: str) -> None:
    global _second
    with _lock:
        if (second := int(time.monotonic())) != _second:
            _second = second
            _counts.clear()
        _counts[key_id] += 1
        if _counts[key_id] > settings.KEY_RATE:
            raise RateLimited(f"A key may send {settings.KEY_RATE} requests a second.")
