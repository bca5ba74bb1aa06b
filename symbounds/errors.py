"""Every error that symbounds raises on purpose, and the exit statuses of its commands."""

OK, WRONG, BAD_INPUT, OPEN = 0, 1, 2, 3


class SymboundsError(Exception):
    """The base of all our errors. The message names the part at fault and what to try."""

    def __str__(self) -> str:
        return brief(super().__str__(), 2000)  # The part at fault is the user's, and may be of any size.


class InputError(SymboundsError):
    """An argument, a text or a file that cannot be used as given."""


class ModelError(SymboundsError):
    """A model that makes no sense: an index out of range, a negative variance, a rule of the wrong kind."""


class DomainError(SymboundsError):
    """A point outside a result's conditions, or assumptions that cannot all hold."""


class Impossible(DomainError):
    """Assumptions that are proved to contradict each other."""


class UnsupportedError(SymboundsError):
    """A sensible question that the engine cannot answer."""


class LimitError(SymboundsError):
    """Input past a stated limit of size or nesting."""


class FaultWarning(RuntimeWarning):
    """A failure of ours that the work could go on without. The tests turn it into an error."""


class Fault(Exception):
    """Two parts of symbounds disagree. It says nothing about the input, so it is no `SymboundsError`."""


def brief(thing: object, most: int = 200) -> str:
    """Its text for a message, cut in the middle if it is long."""
    text = str(thing)
    return text if len(text) <= most else f"{text[: most * 3 // 4]} ... {text[-most // 4 :]}"
