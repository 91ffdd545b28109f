"""Where a failed delivery goes, now that the settings may have been mended."""

from difflib import get_close_matches

from sqlalchemy import Connection

from tracker.digest.channels import destinations
from tracker.settings import Settings
from tracker.store import outbox
from tracker.store.digest_tables import Delivery, DeliveryState


def address_today(connection: Connection, settings: Settings, delivery: Delivery) -> str | None:
    """The delivery's address, or the one that has replaced it. None if it has only been removed."""
    if not delivery.error:
        return delivery.destination

    name = outbox.subscription_name(connection, delivery)
    addresses = _addresses(settings, name, delivery.channel)
    if delivery.destination in addresses:
        return delivery.destination
    if delivery.state == DeliveryState.DROPPED:
        return None  # an address that is added later is a new reader, and no correction

    already_served = outbox.sibling_addresses(connection, delivery)
    newcomers = [address for address in addresses if address not in already_served]
    nearest = get_close_matches(delivery.destination, newcomers, n=1, cutoff=0)
    return nearest[0] if nearest else None


def _addresses(settings: Settings, name: str | None, channel: str) -> list[str]:
    """Where the settings send that subscription through that channel."""
    for subscription in settings.digests:
        if subscription.name == name:
            places = destinations(subscription)
            return [place.address for place in places if place.channel == channel]
    return []
