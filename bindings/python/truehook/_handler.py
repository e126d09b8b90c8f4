"""Calling an application's handler with the values that it asks for."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from truehook._native import Delivery
from truehook._receiver import asyncio_driver
from truehook._results import check_handler, is_async
from truehook._types import Function


class Handler:
    """The application's function. It takes the delivery by name, by annotation or first."""

    def __init__(self, function: Function) -> None:
        check_handler(function)
        self.function = function
        self.is_async = is_async(function)
        self.parameters = dict(inspect.signature(function).parameters)
        self.is_method = next(iter(self.parameters), None) == "self"
        self.parameters.pop("self", None)
        self.delivery_name = _delivery_name(self.parameters)
        first = next(iter(self.parameters.values()))
        self._takes_delivery_first = (
            self.delivery_name == first.name and first.kind != first.KEYWORD_ONLY
        )

    def bind(self, delivery: Delivery, offered: Mapping[str, object]) -> Callable[[], Any]:
        """The call, with the delivery and those of the `offered` values that the function names."""
        asked = {name: value for name, value in offered.items() if name in self.parameters}
        instance = [offered["self"]] if self.is_method else []
        if self._takes_delivery_first:
            asked.pop(self.delivery_name, None)
            return functools.partial(self.function, *instance, delivery, **asked)
        return functools.partial(self.function, *instance, **asked | {self.delivery_name: delivery})

    async def call_async(self, delivery: Delivery, offered: Mapping[str, object]) -> Any:
        """Runs it to its end: on the event loop if it is async, and otherwise on a thread."""
        if not self.is_async:
            return await asyncio_driver().call(self.bind(delivery, offered))
        if self._takes_delivery_first and not offered:
            result = await self.function(delivery)
        else:
            result = await self.bind(delivery, offered)()
        return None if result is None else await asyncio_driver().finish(result)


def _delivery_name(parameters: Mapping[str, inspect.Parameter]) -> str:
    if "delivery" in parameters:
        return "delivery"
    for name, parameter in parameters.items():
        if parameter.annotation in (Delivery, "Delivery", "truehook.Delivery"):
            return name
    first = next(iter(parameters), None)
    if first is None or first == "request":
        raise TypeError("a handler must take the delivery, as in `def on_event(delivery, request)`")
    return first
