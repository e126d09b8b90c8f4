"""What the framework adapters share."""

import functools
import itertools
from collections.abc import Awaitable, Callable, Mapping
from types import NoneType
from typing import Any, Generic, Protocol, TypeAlias, TypedDict, TypeVar, Unpack, overload

from truehook._errors import ConfigError
from truehook._handler import Handler
from truehook._inbox import Inbox
from truehook._monitoring import capture, describe
from truehook._native import Delivery, Reply, Response, Tenant
from truehook._receiver import Receiver, plain
from truehook._results import check_function, finish, is_async
from truehook._router import Router, unpack
from truehook._types import Function, Headers

Native = TypeVar("Native")
Route = TypeVar("Route", covariant=True)
Lookup: TypeAlias = Callable[[Any], Native | Awaitable[Native]]

# A body up to this size is read at once. A larger one waits until its headers have been checked.
SMALL_BODY = 64 * 1024

_names = itertools.count(1)


class Options(TypedDict, total=False):
    """Each may be a function of the request, which runs before the request is verified."""

    url: str | Lookup[str] | None
    """The public URL, for providers that sign it."""
    scope: str | Lookup[str] | None
    """Replaces the receiver's scope."""
    tenant: Tenant | Lookup[Tenant | None] | None
    """Whose request it is, for a verifier made by `Verifier.per_tenant`."""


class Adapter(Protocol[Route]):
    """The type of each framework's `webhook`."""

    @overload
    def __call__(self, inbox: Inbox, /, **options: Unpack[Options]) -> Route: ...
    @overload
    def __call__(
        self, receiver: Receiver, /, **options: Unpack[Options]
    ) -> Callable[[Function], Route]: ...
    @overload
    def __call__(
        self, receiver: Receiver, handler: Function, /, **options: Unpack[Options]
    ) -> Route: ...


def adapter(make_route: Callable[["Webhook"], Route]) -> Adapter[Route]:
    """Gives a framework's `webhook`, from its function that makes a route."""

    @functools.wraps(make_route, assigned=["__module__", "__name__", "__qualname__", "__doc__"])
    def webhook(receiver: Any, handler: Function | None = None, **options: Any) -> Any:
        _check(receiver, handler, options)
        if handler is None and isinstance(receiver, Receiver):
            return functools.partial(webhook, receiver, **options)
        return make_route(Webhook(receiver, handler, options))

    del webhook.__wrapped__
    return webhook


def _check(receiver: object, handler: object, options: Mapping[str, object]) -> None:
    if not isinstance(receiver, Receiver | Inbox):
        raise TypeError(
            f"webhook takes a Receiver or an Inbox, not {type(receiver).__name__}: write "
            "@webhook(receiver), where receiver = Receiver(verifier, store, scope=...)"
        )
    if isinstance(receiver, Inbox) and (handler is not None or "scope" in options):
        raise TypeError("an Inbox has its own handler and scope: write webhook(inbox)")
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"webhook has no option `{name}`: it takes url, scope and tenant")
        if not isinstance(value, Tenant if name == "tenant" else str):
            check_function(name, value)
    verifier, has_tenant = receiver.verifier, options.get("tenant") is not None
    scheme = verifier.scheme
    if verifier.is_per_tenant and not has_tenant:
        raise ConfigError(
            "the verifier has a secret for each tenant, so every request would be rejected: write "
            "webhook(receiver, tenant=find_tenant), where find_tenant(request) gives a Tenant"
        )
    if has_tenant and not verifier.is_per_tenant:
        raise ConfigError(f'tenant= needs a verifier made by Verifier.per_tenant("{scheme.name}")')
    if scheme.signs_url and options.get("url") is None:
        raise ConfigError(
            f"{scheme.name} signs the URL, so give the public one: "
            'webhook(receiver, url="https://hooks.example/path")'
        )


class Webhook:
    """One endpoint: a receiver with its handler or router, or an inbox."""

    def __init__(
        self, receiver: Receiver | Inbox, function: Function | None, options: Mapping[str, Any]
    ) -> None:
        self.receiver, self.function = receiver, function
        self.inbox = receiver if isinstance(receiver, Inbox) else None
        self._max_body = receiver.max_body
        self.lookups = {name: value for name, value in options.items() if callable(value)}
        self._is_async = {name: is_async(lookup) for name, lookup in self.lookups.items()}
        self._options = {"url": None, "scope": None, "tenant": None, **options}
        self._routes, self._functions = (None, ()) if function is None else unpack(function)
        self._handlers: list[Handler] = []
        self.handlers()

    def handlers(self) -> list[Handler]:
        """By route. A router may gain some after it has been given to `webhook`."""
        if len(self._handlers) != len(self._functions):
            self._handlers = [Handler(function) for function in self._functions]
        return self._handlers

    def name(self, route: Function) -> Function:
        """Gives a route the handler's name and attributes, or else a name of its own."""
        module = route.__module__
        route.__name__ = route.__qualname__ = f"webhook_{next(_names)}"
        if self.function is not None and not isinstance(self.function, Router):
            functools.update_wrapper(route, self.function)
        route.__module__ = route.__module__ or module  # A built-in method has none.
        return route

    def screen(self, length: int | None, headers: Headers) -> int | Response:
        """The most bytes to read of a body, or the answer to a request that no body could save."""
        if length is not None and length <= min(SMALL_BODY, self._max_body):
            return self._max_body
        if length is not None and length > self._max_body:
            return self.too_large()
        limit = self.receiver._native.screen(plain(headers))
        return limit if isinstance(limit, int) else self.receiver._respond(limit)

    def too_large(self) -> Response:
        return self.receiver._respond(self.receiver._native.too_large())

    def broken(self) -> Response:
        return self.receiver._respond(self.receiver._native.broken())

    def consumed(self, remedy: str) -> Response:
        return self.receiver._respond(self.receiver._native.consumed(remedy))

    def respond(
        self,
        request: object,
        body: bytes | str,
        headers: Headers,
        method: str,
        query: str,
        run: Callable[[Handler, Delivery], object],
        wait: Callable[[object], object] = finish,
    ) -> Response:
        """`wait` finishes what a lookup returned."""
        try:
            found = {name: wait(lookup(request)) for name, lookup in self.lookups.items()}
            url, scope, tenant = self._checked(found)
        except Exception as error:
            return self._lookup_failed(error)
        if self.inbox:
            return self.inbox.accept(
                body, headers, url=url, query=query, method=method, tenant=tenant
            )
        options = (url, query, method, None, scope, tenant)
        session = self.receiver._begin(body, headers, self._routes, options)
        return self.receiver._respond(session, self.handlers(), run)

    async def respond_async(
        self,
        request: object,
        body: bytes,
        headers: Headers,
        method: str,
        query: str,
        run: Callable[[Handler, Delivery], Awaitable[object]],
        call: Callable[..., Awaitable[object]],
    ) -> Response:
        """`call(lookup, request)` runs a lookup that is not async, off the event loop."""
        found = {}
        try:
            for name, lookup in self.lookups.items():
                is_awaited = self._is_async[name]
                found[name] = await (lookup(request) if is_awaited else call(lookup, request))
            url, scope, tenant = self._checked(found)
        except Exception as error:
            return self._lookup_failed(error)
        if self.inbox:
            return await self.inbox.accept_async(
                body, headers, url=url, query=query, method=method, tenant=tenant
            )
        options = (url, query, method, None, scope, tenant)
        return await self.receiver._respond_async(
            body, headers, self._routes, options, self.handlers(), run
        )

    def _checked(self, found: dict[str, object]) -> tuple[Any, Any, Any]:
        for name, value in found.items():
            if not isinstance(value, (Tenant, NoneType) if name == "tenant" else str):
                wanted = "a Tenant or None" if name == "tenant" else "str"
                raise TypeError(f"{name}= must return {wanted}, not {type(value).__name__}")
        options = self._options | found if found else self._options
        return options["url"], options["scope"], options["tenant"]

    def _lookup_failed(self, error: Exception) -> Response:
        capture(error)
        return self.receiver._respond(self.receiver._native.lookup_failed(error, describe(error)))


class Answer(Generic[Native]):
    """Keeps a handler's framework response, cookies and all, while the core judges its status."""

    def __init__(self, convert: Callable[[Response], Native]) -> None:
        self._convert = convert
        self._own: Native | None = None

    def reset(self) -> None:
        """Call it before each handler: the last event of a batch gives the answer."""
        self._own = None

    def keep(self, own: Native, status: int, headers: Headers | None = None) -> Reply:
        """`headers` are for the core to check, where the framework does not."""
        self._own = own
        return Reply(status, headers=headers)

    def choose(self, response: Response) -> Native:
        if self._own is not None and response.outcome == "processed":
            return self._own
        return self._convert(response)
