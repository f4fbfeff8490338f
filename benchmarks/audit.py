"""How long `till audit` takes on the books that the benchmark has made, and its memory."""

import json
import os
import subprocess
import time

from payments.models import Payment
from stack.supervisor import python


def measure() -> tuple[dict[str, float], list[str]]:
    """Gives the figures, and whatever the audit found wrong."""
    payments, started = Payment.objects.count(), time.monotonic()
    with subprocess.Popen(python("django", "audit", "--json"), stdout=subprocess.PIPE) as audit:
        assert audit.stdout
        checks = json.load(audit.stdout)["checks"]
        *_, usage = os.wait4(audit.pid, 0)
    figures = {
        "audited_payments": payments,
        "audit_seconds": time.monotonic() - started,
        "audit_peak_mb": usage.ru_maxrss / 1024,
    }
    return figures, [check["detail"] for check in checks if not check["ok"]]
