from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Literal, Self, final

from truehook._headers import ResponseHeaders
from truehook._types import Body, Cause, Headers, Outcome, Seconds, Secrets, StoreBackend

__version__: str

@final
class Scheme:
    """How a provider signs its requests. Pass one in place of a provider's name."""

    @staticmethod
    def from_json(json: str | bytes) -> Scheme:
        """Reads a custom scheme. A mistake in it is a ConfigError that names the field."""
    def to_json(self) -> str:
        """The JSON text that `from_json` reads."""
    @property
    def name(self) -> str: ...

@final
class Secret:
    """A secret that never shows in a repr or a log."""

    def __new__(cls, text: str | bytes) -> Self: ...
    @staticmethod
    def exact(key: str | bytes) -> Secret:
        """The key itself: nothing is trimmed or decoded."""

@final
class Verifier:
    """Checks one provider's requests. `secret` is one secret, or `[new, old]` while rotating."""

    def __new__(
        cls,
        provider: str | Scheme,
        secret: Secrets,
        *,
        tolerance: Seconds | None = None,
        dangerously_ignore_timestamp: bool = False,
        max_body: int | None = None,
    ) -> Self: ...
    def verify(
        self,
        body: Body,
        headers: Headers,
        *,
        url: str | None = None,
        method: str = "POST",
        now: float | None = None,
    ) -> Delivery:
        """Gives the Delivery, or raises VerificationError. `body` is the raw bytes."""
    def diagnose(
        self,
        body: Body,
        headers: Headers,
        *,
        url: str | None = None,
        method: str = "POST",
        now: float | None = None,
    ) -> list[Finding]:
        """Says why `verify` refuses a request; nothing if it is valid. For development."""
    @property
    def provider(self) -> str: ...
    @property
    def tolerance(self) -> int | None: ...
    @property
    def max_body(self) -> int: ...

@final
class Delivery:
    """A request whose signature and window have been checked."""

    def json(self) -> Any:
        """The parsed body, as `json.loads` gives it."""
    @property
    def provider(self) -> str: ...
    @property
    def body(self) -> bytes: ...
    @property
    def id(self) -> str | None:
        """The event's id, which retries keep."""
    @property
    def event_type(self) -> str | None: ...
    @property
    def timestamp(self) -> int | None:
        """When this attempt was signed, in Unix seconds."""
    @property
    def occurred_at(self) -> float | None:
        """When the event happened, in Unix seconds."""
    @property
    def attempt(self) -> int | None: ...
    @property
    def secret_index(self) -> int:
        """Which of the verifier's secrets matched, counted from 0."""
    @property
    def covers(self) -> frozenset[Literal["body", "timestamp", "id", "event_type"]]:
        """What the signature covers."""
    @property
    def key(self) -> str | None:
        """The idempotency key, or None if the event has no id."""
    @property
    def events(self) -> list[Delivery]:
        """One Delivery for each event of a batch; otherwise just this one."""

@final
class Finding:
    """One reason for a refusal. It holds no secret and no signature."""

    @property
    def cause(self) -> Cause: ...
    @property
    def proven(self) -> bool:
        """Whether the repaired request really passes the signature check."""
    @property
    def message(self) -> str:
        """What happened, and the fix."""

@final
class Signer:
    """Signs requests as a provider does, with a shared secret or a private key."""

    def __new__(cls, provider: str | Scheme, secret: Secrets) -> Self: ...
    def sign(
        self,
        body: Body,
        *,
        id: str | None = None,
        event_type: str | None = None,
        url: str | None = None,
        method: str = "POST",
        now: float | None = None,
        headers: Headers | None = None,
    ) -> Signed:
        """Gives the signed request. `id` and `event_type` go into the headers that carry them."""

@final
class Signed:
    """A signed request."""

    @property
    def body(self) -> bytes: ...
    @property
    def headers(self) -> dict[str, str]: ...
    @property
    def url(self) -> str | None: ...

@final
class KeyPair:
    """Secrets for the two ends of a test. With a shared secret, the two are equal."""

    @property
    def signing(self) -> str: ...
    @property
    def verifying(self) -> str: ...

@final
class Store:
    """Where the record of handled events is kept. Safe to share between threads and forks."""

    def __new__(cls, backend: StoreBackend) -> Self: ...
    @staticmethod
    def open(url: str) -> Store:
        """Opens "sqlite:///hooks.db", "redis://…", "rediss://…", "postgres://…" or "memory:"."""
    def claim(
        self,
        scope: str,
        key: str,
        *,
        lease: Seconds | None = None,
        retention: Seconds | None = None,
    ) -> Claim:
        """Tries to take an event. Blocks, and raises StoreError if the store cannot be reached."""
    def forget(self, scope: str, key: str) -> bool:
        """Removes an event's record, so that a resend is handled again."""

@final
class Claim:
    """One worker's hold on one event. Each method says whether it was still held."""

    @property
    def state(self) -> Literal["acquired", "in_progress", "done"]: ...
    def renew(self) -> bool: ...
    def complete(self) -> bool: ...
    def release(self) -> bool: ...

@final
class Receiver:
    """Verifies a request, runs the handler once for each event, and picks the answer."""

    def __new__(
        cls,
        verifier: Verifier,
        store: Store | None,
        *,
        scope: str | None = None,
        lease: Seconds | None = None,
        max_runtime: Seconds | None = None,
        retention: Seconds | None = None,
        key: Callable[[Delivery], str | int | None] | None = None,
        verify_token: str | None = None,
        diagnose: bool = False,
    ) -> Self: ...
    def handle(
        self,
        body: Body,
        headers: Headers,
        handler: Callable[[Delivery], Reply | None],
        *,
        url: str | None = None,
        query: str | None = None,
        method: str = "POST",
        now: float | None = None,
        scope: str | None = None,
    ) -> Response:
        """Gives the answer to send. An exception in the handler is logged and answered 500."""
    def handle_async(
        self,
        body: Body,
        headers: Headers,
        handler: Callable[[Delivery], Awaitable[Reply | None] | Reply | None],
        *,
        url: str | None = None,
        query: str | None = None,
        method: str = "POST",
        now: float | None = None,
        scope: str | None = None,
    ) -> Coroutine[Any, Any, Response]:
        """`handle` for asyncio. Cancelling it does not cancel the handler."""
    @property
    def max_body(self) -> int: ...
    def _begin(self, body: Body, headers: Headers, **options: Any) -> Session: ...
    def _too_large(self) -> Response: ...
    def _broken(self) -> Response: ...
    def _consumed(self, remedy: str) -> Response: ...

@final
class Session:
    @property
    def blocks(self) -> bool: ...
    def advance(self) -> Delivery | Response: ...
    def returned(self, value: object) -> None: ...
    def raised(self, error: BaseException) -> None: ...

class Message:
    @property
    def status(self) -> int: ...
    @property
    def headers(self) -> ResponseHeaders:
        """A dict whose `items()` gives each value of a repeated header."""
    @property
    def body(self) -> bytes: ...
    @property
    def is_success(self) -> bool:
        """Whether the status is 2xx."""

@final
class Reply(Message):
    """A handler's own answer. Only a 2xx counts as success."""

    def __new__(
        cls, status: int = 200, body: str | bytes = b"", headers: Headers | None = None
    ) -> Self: ...

@final
class Response(Message):
    """The answer to send."""

    @property
    def outcome(self) -> Outcome: ...
    @property
    def error(self) -> BaseException | None:
        """What went wrong, for the application only. It has already been logged."""

def check_store(store: Store) -> None:
    """Runs the contract that every store must pass. Raises AssertionError with the broken rule."""

def generate_keys(provider: str | Scheme, *, public_key: bool = False) -> KeyPair:
    """Makes secrets. Where a provider takes both kinds, `public_key` chooses a key pair."""

def providers() -> list[str]:
    """The names of the built-in providers."""

def run_command(args: list[str]) -> int: ...

@final
class Sender:
    """The engine of `truehook.testing.Sender`. Options and records cross as JSON text."""

    def __new__(cls, profile: str, options: str) -> Self: ...
    def name(self) -> str: ...
    def now(self) -> float: ...
    def add_endpoint(self, url: str, options: str, secret: object, next_secret: object) -> str: ...
    def update_endpoint(self, id: str, changes: str) -> str: ...
    def delete_endpoint(self, id: str) -> None: ...
    def rotate_secret(self, id: str, secret: object) -> str: ...
    def pause(self, id: str) -> str: ...
    def resume(self, id: str) -> str: ...
    def endpoint(self, id: str) -> str: ...
    def endpoints(self) -> str: ...
    def publish(self, event: str, options: str, body: Body | None) -> str: ...
    def publish_sequence(self, name: str, options: str) -> str: ...
    def resend(self, id: str) -> str: ...
    def send_test(self, id: str) -> str: ...
    def drive(self, seconds: Seconds | None, stop: object) -> None: ...
    def stall(self, seconds: Seconds) -> None: ...
    def delivery(self, id: str) -> str: ...
    def deliveries(self, filter: str) -> str: ...
    def recent_attempts(self, id: str, limit: int) -> str: ...
    def dead_letters(self) -> str: ...
    def notices(self) -> str: ...
    def close(self) -> None: ...
