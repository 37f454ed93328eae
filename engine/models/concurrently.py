"""Runs work side by side without ever dropping a call that is being paid for."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar, cast

T = TypeVar("T")


async def gather_all(work: Iterable[Awaitable[T]]) -> list[T]:
    """Unlike plain gather, raises the first error only after everything has ended."""
    pieces = list(work)
    if len(pieces) == 1:
        return [await pieces[0]]
    results = await asyncio.gather(*pieces, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return cast("list[T]", results)


async def for_each(things: Iterable[T], do: Callable[[T], Awaitable[None]], at_once: int) -> None:
    """Takes from `things` as it goes, so memory stays flat. After an error it takes no more."""
    remaining = iter(things)
    failed = False

    async def work() -> None:
        nonlocal failed
        for thing in remaining:
            try:
                await do(thing)
            except BaseException:
                failed = True
                raise
            if failed:
                return
            # Reused replies never wait, and would leave no turn for progress or Ctrl-C.
            await asyncio.sleep(0)

    await gather_all(work() for _ in range(at_once))
