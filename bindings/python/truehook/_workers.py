"""An inbox's workers in this process: tasks if a handler is async, and otherwise threads."""

import asyncio
import atexit
import concurrent.futures
import contextlib
import contextvars
import functools
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from truehook import _async, _native
from truehook._driving import drive
from truehook._errors import ConfigError
from truehook._inbox import STOP_TIMEOUT
from truehook._monitoring import log
from truehook._native import Delivery
from truehook._results import is_async, unfinished
from truehook._types import Function


class Workers:
    def __init__(
        self,
        endpoint: _native.Endpoint,
        hooks: Mapping[str, Any],
        handlers: Sequence[Function],
        count: int,
    ) -> None:
        self._endpoint, self._hooks, self._handlers, self.count = endpoint, hooks, handlers, count
        # An adapter's context for each handler that is not async.
        self.around: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext
        # An adapter's way to make a Reply of its framework's plain results, such as `"busy", 503`.
        self.as_reply: Callable[[object], object] = lambda result: result
        self._process: int | None = None
        self._ends: list[concurrent.futures.Future[None]] = []
        self._loop: asyncio.AbstractEventLoop | None = None
        self._are_tasks = self.is_stopped = False

    def start(self) -> None:
        with _lock:
            if self.count == 0 or self._is_running():
                return
            self._endpoint.resume()
            self._loop, self._are_tasks = _running_loop(), any(map(is_async, self._handlers))
            if self._are_tasks:
                self._loop = self._loop or _async.background_loop()
            # In an empty context, or each event would seem part of the request that started them.
            self._ends = [contextvars.Context().run(self._spawn) for _ in range(self.count)]
            self._process, self.is_stopped = os.getpid(), False
            _started.add(self)

    def start_unless_stopped(self, *_: object, **__: object) -> None:
        """For each request, so one in flight cannot undo `stop`. It takes a signal's arguments."""
        if self.count and not self.is_stopped and not self._is_running():
            self.start()

    def stop(self, timeout: float) -> bool:
        if self._are_tasks and self._is_running() and self._loop is _running_loop():
            raise ConfigError("stop would block the workers' event loop: await stop_async")
        return not concurrent.futures.wait(self._ask_to_stop(), timeout).not_done

    async def stop_async(self, timeout: float) -> bool:
        ends = [asyncio.wrap_future(end) for end in self._ask_to_stop()]
        return not ends or not (await asyncio.wait(ends, timeout=timeout))[1]

    def work(self, timeout: float) -> None:
        if self.count == 0:
            raise ConfigError("work needs workers: give the inbox one or more, or use drain")
        if _running_loop():
            raise ConfigError("work would block the event loop: use `async with inbox.lifespan()`")
        signals: list[int] = []
        earlier = {
            number: signal.signal(number, lambda number, _: signals.append(number))
            for number in (signal.SIGTERM, signal.SIGINT)
        }
        try:
            self.start()
            while not signals and self._is_running():
                time.sleep(0.05)
        finally:
            # First, so that a second signal ends the process at once.
            for number, handler in earlier.items():
                signal.signal(number, handler)
            self.stop(timeout)

    def run(self, handler: Function, delivery: Delivery) -> object:
        """Runs a handler from a thread. What it leaves to await goes to the application's loop."""
        with self.around():
            result = handler(delivery)
        if result is None or not unfinished(result):
            return self.as_reply(result)
        loop = self._loop if self._process == os.getpid() else None
        is_free = loop and loop.is_running() and loop is not _running_loop()
        return self.as_reply(_async.finish_on(loop if is_free else None, result))

    async def run_async(self, handler: Function, delivery: Delivery) -> object:
        if is_async(handler):
            return self.as_reply(await _async.finish(await handler(delivery)))
        return await _async.call(functools.partial(self.run, handler), delivery)

    def _is_running(self) -> bool:
        """Workers end with their event loop, and do not survive a fork."""
        return (
            self._process == os.getpid()
            and not (self.is_stopped or self._ends[0].done())
            and not (self._are_tasks and self._loop and self._loop.is_closed())
        )

    def _ask_to_stop(self) -> list[concurrent.futures.Future[None]]:
        """Gives the ends of the workers that can still finish."""
        with _lock:
            self.is_stopped = True
            self._endpoint.stop()
            _started.discard(self)
            is_dead = self._are_tasks and not (self._loop and self._loop.is_running())
            return [] if self._process != os.getpid() or is_dead else self._ends

    def _spawn(self) -> concurrent.futures.Future[None]:
        if self._are_tasks and self._loop:
            return asyncio.run_coroutine_threadsafe(self._work_in_task(), self._loop)
        end: concurrent.futures.Future[None] = concurrent.futures.Future()
        end.set_running_or_notify_cancel()
        name = "truehook-worker"
        threading.Thread(target=self._work_on_thread, args=[end], name=name, daemon=True).start()
        return end

    def _work_on_thread(self, end: concurrent.futures.Future[None]) -> None:
        while True:
            try:
                drive(self._endpoint.worker(), self._hooks, self._handlers, self.run)
                return end.set_result(None)
            except BaseException as error:  # A handler's SystemExit must not cost a worker.
                log("error", "an inbox's worker was interrupted, and starts again", error)
                time.sleep(0.1)

    async def _work_in_task(self) -> None:
        while True:
            try:
                session = self._endpoint.worker()
                await _async.drive(session, self._hooks, self._handlers, self.run_async)
                return
            except (asyncio.CancelledError, GeneratorExit, KeyboardInterrupt):
                raise
            except BaseException as error:
                log("error", "an inbox's worker was interrupted, and starts again", error)
                await asyncio.sleep(0.1)


_started: set[Workers] = set()
_lock = threading.Lock()


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


@atexit.register
def _stop_all() -> None:
    ends = [end for workers in list(_started) for end in workers._ask_to_stop()]
    concurrent.futures.wait(ends, STOP_TIMEOUT)


def _after_fork() -> None:
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
