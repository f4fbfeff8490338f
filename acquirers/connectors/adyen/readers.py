"""The merchant account's readers. They are added and named in Adyen's Customer Area."""

from django.conf import settings

from acquirers.capabilities.readers import Device, Readers
from acquirers.connectors.adyen.account import Account
from acquirers.connectors.adyen.client import Client, ErrorReply, asking
from acquirers.protocol import WORD, TryLater, plain


class AdyenReaders(Readers):
    def __init__(self, account: Account) -> None:
        self.account = account

    def devices(self) -> list[Device]:
        """Adyen lists only those that are online."""
        with asking(self.account, deadline=settings.BANK_DEADLINE) as client:
            return [_device(each, is_online=True) for each in connected_devices(client)]

    def device(self, reference: str) -> Device | None:
        if not plain(reference, WORD):
            return None
        with asking(self.account, deadline=settings.BANK_DEADLINE) as client:
            try:
                status = client.devices(f"devices/{reference}/status").get("status")
            except ErrorReply as error:
                if error.status not in (403, 404):
                    raise
                # Adyen refuses another's reader as it does a key with no role. This tells which.
                connected_devices(client)
                return None
        if status not in ("ONLINE", "OFFLINE"):
            raise TryLater("Adyen did not say whether the reader is online.")
        return _device(reference, is_online=status == "ONLINE")


def connected_devices(client: Client) -> list[str]:
    listed = client.devices("connectedDevices").get("uniqueDeviceIds")
    return sorted(each for each in listed if plain(each, WORD)) if isinstance(listed, list) else []


def _device(reference: str, *, is_online: bool) -> Device:
    """The id is the model and the serial number, which are printed on the reader."""
    return Device(reference=reference, label=reference, is_online=is_online)
