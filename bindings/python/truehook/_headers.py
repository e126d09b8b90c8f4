"""The headers of a Reply or a Response."""

from collections.abc import Iterable


class ResponseHeaders(dict[str, str]):
    """A repeated header reads as its values joined with commas, but `items` gives each apart.

    Frameworks copy headers through `items`, and two cookies cannot share a line.
    """

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        spellings: dict[str, str] = {}
        for name, value in pairs:
            name = spellings.setdefault(name.lower(), name)
            self[name] = _Joined.of([*self.get_all(name), value]) if name in self else value

    def get_all(self, name: str) -> list[str]:
        """Each value of the header that is spelt so."""
        if name not in self:
            return []
        value = self[name]
        return [*value.parts] if isinstance(value, _Joined) else [value]

    def items(self) -> list[tuple[str, str]]:  # type: ignore[override]
        return [(name, value) for name in self for value in self.get_all(name)]


class _Joined(str):
    parts: list[str]

    @classmethod
    def of(cls, parts: list[str]) -> str:
        joined = cls(", ".join(parts))
        joined.parts = parts
        return joined
