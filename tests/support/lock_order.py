"""Watches the order in which each transaction takes its locks."""

from weakref import WeakKeyDictionary

from django.db import connection

from core.db.locks import Lock


def watch(monkeypatch):
    """Gives a list, which gains a sentence whenever a lock is taken after a later one."""
    faults, held_by, take = [], WeakKeyDictionary(), Lock.take

    def checked_take(lock, *ids):
        take(lock, *ids)
        held = held_by.setdefault(connection.atomic_blocks[0], {})
        place = (lock.value, tuple(map(str, ids)))
        if place not in held and held and place < max(held):
            faults.append(f"{lock.name} was taken after {held[max(held)].name}.")
        held[place] = lock

    monkeypatch.setattr(Lock, "take", checked_take)
    return faults
