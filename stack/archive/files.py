"""Ships the banks' files to the archive, and fetches them back."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from stack.archive.errors import Damaged
from stack.archive.objects import FILES, Archive
from stack.home import write_private

# A file system's clock ticks coarsely, so a folder that changed this lately may change again and
# keep its time.
SETTLED_AFTER_SECONDS = 2
FETCHES_AT_ONCE = 8


@dataclass
class Listing:
    changed_at: int | None = None
    files: dict[str, int] = field(default_factory=dict)
    """When each was written."""
    folders: list[str] = field(default_factory=list)


class FileShipper:
    """It lists a folder only when that has changed, so a look at years of files is cheap."""

    def __init__(self, archive: Archive, root: Path) -> None:
        self.archive, self.root = archive, root
        self.archived = set(archive.storage.names(FILES))
        self.listings: dict[str, Listing] = {}

    def ship(self, folder: str = "") -> None:
        try:
            changed_at = os.stat(f"{self.root}/{folder}").st_mtime_ns  # noqa: PTH116 (for speed)
        except FileNotFoundError:
            return
        listing = self.listings.get(folder) or Listing()
        if listing.changed_at != changed_at:
            is_settled = abs(time.time() - changed_at / 1e9) > SETTLED_AFTER_SECONDS
            listing = self.listings[folder] = self._ship_changes(folder, listing)
            listing.changed_at = changed_at if is_settled else None
        for each in listing.folders:
            self.ship(each)

    def _ship_changes(self, folder: str, before: Listing) -> Listing:
        """An archived file is overwritten only if it is seen to be replaced here."""
        listing = Listing()
        for entry in list(os.scandir(self.root / folder)):
            name = folder + entry.name
            if entry.name.startswith("."):  # It is still being written.
                continue
            if entry.is_dir():
                listing.folders.append(f"{name}/")
                continue
            with suppress(FileNotFoundError):
                written_at = listing.files[name] = entry.stat().st_mtime_ns
                if name not in self.archived or before.files.get(name, written_at) != written_at:
                    self.archive.put(f"{FILES}/{name}", Path(entry).read_bytes())
                    self.archived.add(name)
        return listing


def fetch_missing(archive: Archive, root: Path) -> None:
    """Files that are there stay as they are."""

    def fetch(name: str) -> None:
        try:
            content = archive.get(f"{FILES}/{name}")
        except Damaged as error:
            raise Damaged(f"{error} Put the bank's copy at {root / name}, or delete it.") from None
        (root / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(root / name, content)

    names = (name for name in archive.storage.names(FILES) if ".." not in name.split("/"))
    missing = [name for name in names if name[0] != "/" and not (root / name).exists()]
    with ThreadPoolExecutor(FETCHES_AT_ONCE) as pool:
        list(pool.map(fetch, missing))
