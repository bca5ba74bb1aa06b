"""A run of steps is written out once in a report, and cited after that."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from symbounds.results import Step

Steps = tuple[Step, ...]

_SHORTEST = 3  # steps; the citation itself takes one


class _Source(NamedTuple):
    """The steps from the start of a block to its end."""

    steps: Steps
    place: str
    model: Steps


@dataclass
class Citations:
    """The steps that a report has shown so far."""

    _sources: list[_Source] = field(default_factory=list)

    def shortened(self, steps: Steps, place: str, model: Steps = ()) -> Steps:
        """The steps, with each run that was shown before cut down to its conclusion and where it stands.

        `place` is how later citations name these steps. Steps about one model are not cited in another.
        """
        blocks = {at: _block(steps, at) for at in range(len(steps)) if _opens_a_block(steps, at)}
        sources = [source for source in self._sources if source.model in ((), model)]
        shown, at = [], 0
        while at < len(steps):
            runs = [(_shared(blocks[at], x.steps), x.place) for x in sources] if at in blocks else []
            length, where = max(runs, key=lambda run: run[0], default=(0, ""))
            if length >= _SHORTEST:
                at += length - 1
                shown.append(Step(steps[at].statement, f"as in {where}", depth=steps[at].depth))
            else:
                shown.append(steps[at])
            at += 1
        self._sources += [_Source(block, place, model) for block in blocks.values()]
        return tuple(shown)


def _opens_a_block(steps: Steps, at: int) -> bool:
    """A run starts only where a block does, since any other step may lean on those before it."""
    return at == 0 or steps[at].depth > steps[at - 1].depth


def _block(steps: Steps, start: int) -> Steps:
    depth = steps[start].depth
    end = next((at for at in range(start, len(steps)) if steps[at].depth < depth), len(steps))
    return tuple(replace(step, depth=step.depth - depth) for step in steps[start:end])


def _shared(block: Steps, other: Steps) -> int:
    """How many steps both open with, up to a statement that stands under no case of theirs."""
    length = 0
    for count, (step, same) in enumerate(zip(block, other, strict=False), 1):
        if step != same:
            break
        if step.statement is not None and not step.depth:
            length = count
    return length
