"""A token bucket for each caller, in bounded memory."""

from collections import OrderedDict

MAX_CALLERS = 10_000


class RateLimiter:
    """A caller may spend a minute's allowance at once, and regains it evenly. For one event loop."""

    def __init__(self) -> None:
        self._buckets: OrderedDict[object, tuple[float, float]] = OrderedDict()

    def admit(self, caller: object, per_minute: int, now: float) -> float:
        """Counts one request and returns 0, or else the seconds until there is room for it."""
        left, then = self._buckets.pop(caller, (per_minute, now))
        left = min(per_minute, left + (now - then) * per_minute / 60)
        admitted = left >= 1
        self._buckets[caller] = left - admitted, now
        if len(self._buckets) > MAX_CALLERS:
            self._buckets.popitem(last=False)
        return 0 if admitted else (1 - left) * 60 / per_minute
