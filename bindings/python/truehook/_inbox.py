"""`truehook.Inbox`"""

from __future__ import annotations

from truehook import _native
from truehook._driving import drive
from truehook._monitoring import traceparent
from truehook._receiver import Endpoint, plain
from truehook._results import check_handler
from truehook._router import unpack
from truehook._store import native_store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from contextlib import AbstractAsyncContextManager
    from datetime import datetime
    from typing import TypedDict, Unpack

    from truehook._enums import EventState
    from truehook._native import Report, Response, Routes, Session, StoredEvent, Tenant, Verifier
    from truehook._receiver import Options
    from truehook._store import Store
    from truehook._types import Body, Handler, Headers, Namer, Seconds

    class Filters(TypedDict, total=False):
        state: EventState
        since: datetime | float
        event_type: str
        id: str
        tenant: str
        limit: int


# Within the 30 s that Kubernetes, Heroku and ECS wait after SIGTERM.
STOP_TIMEOUT = 25


class Inbox(Endpoint):
    """Saves each verified event, answers at once, and runs the handler in the background.

    `workers` events run at a time in this process; with 0, it only accepts. `retries` are the waits
    between runs, by default over about three days. `order_by` names an event's entity, whose events
    never run at the same time. The other settings are a Receiver's.
    """

    __module__ = "truehook"

    def __init__(
        self,
        verifier: Verifier,
        store: Store,
        handler: Handler,
        *,
        scope: str,
        workers: int = _native.DEFAULT_WORKERS,
        retries: Sequence[Seconds] | None = None,
        order_by: Namer | None = None,
        lease: Seconds | None = None,
        max_runtime: Seconds | None = None,
        retention: Seconds | None = None,
        key: Namer | None = None,
        observer: Callable[[Report], object] | None = None,
        verify_token: str | None = None,
        diagnose: bool = False,
    ) -> None:
        from truehook._workers import Workers

        super().__init__(verifier, store, diagnose, key=key, order_by=order_by, observer=observer)
        check_handler(handler)
        settings = _native.Settings(
            scope, lease, max_runtime, retention, key, observer, verify_token, diagnose
        )
        routes, self._handlers = unpack(handler)
        self._native, workers = _native.Endpoint.inbox(
            verifier, native_store(store), settings, workers, retries, order_by is not None, routes
        )
        self._workers = Workers(self._native, self._hooks, self._handlers, workers)

    def accept(
        self,
        body: Body,
        headers: Headers,
        *,
        url: str | None = None,
        query: str | None = None,
        method: str = "POST",
        now: float | None = None,
        tenant: Tenant | None = None,
    ) -> Response:
        """Gives the answer to send: a 2xx once the event is on disk.

        It starts the workers, unless they are running or have been stopped.
        """
        self._workers.start_unless_stopped()
        session = self._begin(body, headers, None, (url, query, method, now, None, tenant))
        return self._respond(session, self._handlers, self._workers.run)

    async def accept_async(
        self,
        body: Body,
        headers: Headers,
        *,
        url: str | None = None,
        query: str | None = None,
        method: str = "POST",
        now: float | None = None,
        tenant: Tenant | None = None,
    ) -> Response:
        """`accept` for asyncio."""
        self._workers.start_unless_stopped()
        options = (url, query, method, now, None, tenant)
        run = self._workers.run_async
        return await self._respond_async(body, headers, None, options, self._handlers, run)

    def start(self) -> None:
        """Starts this process's workers, unless they are running.

        Async handlers run on the running event loop, or else on one in a background thread.
        """
        self._workers.start()

    def stop(self, timeout: Seconds = STOP_TIMEOUT) -> bool:
        """Stops the workers, and says whether their handlers all finished within `timeout`."""
        return self._workers.stop(_native.seconds("timeout", timeout))

    async def stop_async(self, timeout: Seconds = STOP_TIMEOUT) -> bool:
        """`stop` for asyncio."""
        return await self._workers.stop_async(_native.seconds("timeout", timeout))

    def lifespan(self, app: object = None) -> AbstractAsyncContextManager[None]:
        """Runs the workers for as long as an application: `Starlette(lifespan=inbox.lifespan)`."""
        from truehook._lifespan import lifespan

        return lifespan(self)

    def work(self, timeout: Seconds = STOP_TIMEOUT) -> None:
        """Runs the workers until SIGTERM or SIGINT, and then gives them `timeout` to finish."""
        self._workers.work(_native.seconds("timeout", timeout))

    def drain(self) -> int:
        """Runs the events that are due now, one at a time, and gives the number of runs."""
        return _runs(drive(self._native.drain(), self._hooks, self._handlers, self._workers.run))

    async def drain_async(self) -> int:
        """`drain` for asyncio."""
        from truehook import _async

        session, run = self._native.drain(), self._workers.run_async
        return _runs(await _async.drive(session, self._hooks, self._handlers, run))

    def events(self, **filters: Unpack[Filters]) -> list[StoredEvent]:
        """The stored events, newest first.

        The filters are `state`, `since` (a datetime or Unix seconds), `event_type`, `id`, `tenant`
        and `limit` (100).
        """
        return list(drive(self._native.events(_native.Filter(**filters))))

    def replay(self, **filters: Unpack[Filters]) -> int:
        """Makes the events that match run again, and gives their number. It needs a filter."""
        return int(drive(self._native.replay(_native.Filter(**filters))))

    def _begin(
        self, body: Body, headers: Headers, routes: Routes | None, options: Options
    ) -> Session:
        return self._native.begin(body, plain(headers), routes, options, traceparent())


def _runs(end: int | Response) -> int:
    if isinstance(end, int):
        return end
    raise end.error or AssertionError(end.outcome)
