"""One target's folder: its inputs, its findings, and how much work has been done on it."""

import json
import traceback
from dataclasses import asdict, dataclass
from pathlib import Path

PROJECT = Path(__file__).parents[2]


@dataclass
class Progress:
    seconds: float = 0
    """Of processor time, so a busy machine makes a run longer and no less thorough."""
    executions: int = 0
    accepted: int = 0


class Corpus:
    def __init__(self, folder):
        self.inputs, self.findings = folder / "inputs", folder / "findings"
        self._progress = folder / "progress.json"

    def create(self):
        self.inputs.mkdir(parents=True, exist_ok=True)
        self.findings.mkdir(exist_ok=True)

    def progress(self):
        saved = json.loads(self._progress.read_text()) if self._progress.exists() else {}
        return Progress(**saved)

    def save(self, progress):
        scratch = self._progress.with_suffix(".tmp")
        scratch.write_text(json.dumps(asdict(progress)))
        scratch.replace(self._progress)

    def found(self):
        return sorted(path for path in self.findings.glob("*") if path.suffix != ".txt")

    def keep(self, data, error):
        """One input for each kind of error and place, and the shortest, beside its traceback.

        A place is the line of the target, below the worker's two frames, and the line that raised.
        """
        frames = traceback.extract_tb(error.__traceback__)
        own = [
            each
            for each in frames
            if each.filename.startswith(str(PROJECT)) and "site-packages" not in each.filename
        ]
        places = (f"{Path(each.filename).stem}{each.lineno}" for each in (own[2:3] + own[-1:]))
        path = self.findings / "-".join([type(error).__name__, *places])
        if not path.exists() or len(data) < path.stat().st_size:
            path.write_bytes(data)
            report = "".join(traceback.format_exception(error))
            path.with_suffix(".txt").write_text(report, errors="backslashreplace")
