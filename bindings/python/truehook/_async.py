"""`Receiver.handle_async`. It is apart so that `import truehook` does not import asyncio."""

import asyncio
import contextlib
import contextvars
import functools
import inspect
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from truehook._native import Delivery, Receiver, Response
from truehook._types import Body, Headers

T = TypeVar("T")

# From here, verifying takes long enough (about 0.2 ms) to be worth a thread.
_LARGE_BODY = 256 * 1024
_THREADS = 64

# The event loop holds its tasks only weakly.
_running: set[asyncio.Task[Response | BaseException]] = set()


async def handle_async(
    receiver: Receiver,
    body: Body,
    headers: Headers,
    handler: Callable[[Delivery], object],
    *,
    url: str | None = None,
    query: str | None = None,
    method: str = "POST",
    now: float | None = None,
    scope: str | None = None,
) -> Response:
    """Works in a task of its own, as some servers cancel a request when its sender hangs up."""
    options = {"url": url, "query": query, "method": method, "now": now, "scope": scope}

    async def drive() -> Response | BaseException:
        try:
            return await _drive(receiver, body, headers, handler, options)
        except SystemExit as error:
            return error  # Out of a task it would stop the loop, and with it the whole server.

    task = asyncio.create_task(drive())
    _running.add(task)
    task.add_done_callback(_running.discard)
    result = await asyncio.shield(task)
    if isinstance(result, BaseException):
        raise result
    return result


async def call(function: Callable[..., object], /, *args: object, **kwargs: object) -> Any:
    """Runs the application's function to its end: on the loop if it is async, else on a thread."""
    bound = functools.partial(function, *args, **kwargs)
    result = bound() if inspect.iscoroutinefunction(bound) else await _on_thread("handler", bound)
    return await result if inspect.isawaitable(result) else result


async def _drive(
    receiver: Receiver,
    body: Body,
    headers: Headers,
    handler: Callable[[Delivery], object],
    options: dict[str, Any],
) -> Response:
    begin = functools.partial(receiver._begin, body, headers, **options)
    is_large = hasattr(body, "__len__") and len(body) >= _LARGE_BODY
    session = await _on_thread("store", begin) if is_large else begin()
    while True:
        step = await _on_thread("store", session.advance) if session.blocks else session.advance()
        if isinstance(step, Response):
            return step
        try:
            session.returned(await call(handler, step))
        except GeneratorExit:
            raise  # The loop is gone, so nothing can be awaited. The claim lapses.
        except BaseException as error:
            session.raised(_as_failure(error))


def _as_failure(error: BaseException) -> BaseException:
    """A handler that awaited something cancelled has merely failed: nobody is stopping us."""
    task = asyncio.current_task()
    if not isinstance(error, asyncio.CancelledError) or (task and task.cancelling()):
        return error
    failure = RuntimeError("the handler awaited something that was cancelled")
    failure.__cause__ = error
    return failure


async def _on_thread(pool: str, function: Callable[[], T]) -> T:
    """A thread cannot be cancelled. When the loop shuts down, the request is seen through."""

    def run() -> T:
        try:
            return function()
        except StopIteration as error:  # A future cannot hold one, and would never be done.
            raise RuntimeError("the handler raised StopIteration") from error

    executor, context = _executor(pool, os.getpid()), contextvars.copy_context()
    future = asyncio.get_running_loop().run_in_executor(executor, context.run, run)
    while not future.done():
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.wait([future])
    return future.result()


@functools.cache
def _executor(pool: str, process: int) -> ThreadPoolExecutor:
    """One for each process, and one for each kind of work: slow handlers must not delay claims."""
    return ThreadPoolExecutor(_THREADS, f"truehook-{pool}")
