"""How many calls one provider gets at a time: fewer when it pushes back, more as it recovers."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Limiter:
    def __init__(self, most: int) -> None:
        self._most = most
        self._limit = float(most)
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._shrunk_at = 0.0

    @property
    def limit(self) -> int:
        return int(self._limit)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        try:
            while self._active >= self.limit:
                turn = asyncio.get_running_loop().create_future()
                self._waiting.append(turn)
                await turn
        except asyncio.CancelledError:
            self._wake()
            raise
        self._active += 1
        try:
            yield
        finally:
            self._active -= 1
            self._wake()

    def grow(self) -> None:
        self._limit = min(self._most, self._limit + 1 / self._limit)

    def shrink(self, call_started_at: float) -> None:
        """Halves once for a burst of refusals: calls sent before the last cut don't count."""
        if call_started_at >= self._shrunk_at:
            self._limit = max(1.0, self._limit / 2)
            self._shrunk_at = time.monotonic()

    def _wake(self) -> None:
        room = self.limit - self._active
        while room > 0 and self._waiting:
            turn = self._waiting.popleft()
            if not turn.done():
                turn.set_result(None)
                room -= 1
