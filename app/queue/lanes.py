"""The order in which the service's jobs get free slots, and the most that each may hold."""

from enum import IntEnum

from app.queue.slots import Lanes, Share


class Lane(IntEnum):
    """Free slots go to the lowest lane first. The numbers are stored."""

    PERIODIC = 0
    BACKFILL_WALK = 1
    LIVE = 2
    BACKFILL = 3
    HOOKS = 4
    PLUGINS = 5
    # Callouts that wait for the org: for their Case's receipt, or for their fields. Nothing is claimed here.
    AWAITS_RECEIPT = 6
    AWAITS_FIELDS = 7


# The shares add up to less than the limit, so a hanging org and blocked plugins leave a slot for callouts.
LANES = Lanes(
    order=tuple(lane for lane in Lane if lane < Lane.AWAITS_RECEIPT),
    shares=(
        Share((Lane.PERIODIC, Lane.BACKFILL_WALK), lambda limit: max(1, (limit - 1) // 2)),
        Share((Lane.HOOKS, Lane.PLUGINS), lambda limit: max(1, limit // 2)),
    ),
)
