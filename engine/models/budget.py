"""A hard cap on a job's spend: each call's worst case is set aside before it is sent."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from engine.errors import TiebreakError
from engine.store import Store

_ROUNDING = 1e-9


class BudgetReached(TiebreakError):
    pass


@dataclass(frozen=True)
class Reservation:
    id: int
    usd: float


class Budget:
    """Counts in memory, which is safe because one process at a time works on a job."""

    def __init__(self, store: Store, job: str, cap_usd: float) -> None:
        self._store = store
        self._job = job
        self._cap = cap_usd
        self._committed = store.calls.spent_usd(job) + store.calls.reserved_usd(job)
        self._in_flight = 0
        self._settled = asyncio.Event()

    async def reserve(self, key: str, worst_case: Callable[[], float]) -> Reservation:
        """The worst case is asked anew after each wait: a reply may have shown it to be higher."""
        while (usd := worst_case()) and self._committed + usd > self._cap + _ROUNDING:
            if not self._in_flight:
                raise BudgetReached(self._explanation(usd))
            # Calls in flight usually cost less than their worst case, and so make room.
            self._settled.clear()
            await self._settled.wait()
        reservation = Reservation(self._store.calls.reserve(self._job, key, usd), usd)
        self._committed += usd
        self._in_flight += 1
        return reservation

    def resume(self, reservation: Reservation) -> None:
        """Takes up a reservation that the store still holds, and that is counted already."""
        self._in_flight += 1

    def settle(self, reservation: Reservation, cost_usd: float) -> None:
        """Counts a call at its cost, in place of its worst case."""
        self._committed += cost_usd - reservation.usd
        self._in_flight -= 1
        self._settled.set()

    def _explanation(self, needed: float) -> str:
        spent = self._store.calls.spent_usd(self._job)
        held = self._store.calls.reserved_usd(self._job)
        unconfirmed = f", ${held:.4f} is held for calls that got no reply" if held else ""
        return (
            f"The budget of ${self._cap:g} is reached: ${spent:.4f} is spent{unconfirmed}, and the "
            f"next call could cost ${needed:.4f}. All results so far are kept. Raise budget_usd "
            "in harness.toml, then give the same command again."
        )
