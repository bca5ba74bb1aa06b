"""A `let`, put in where it is used."""

from __future__ import annotations

import re
from dataclasses import replace

from symbounds.errors import InputError
from symbounds.notation.names import Name, is_letter, key, parts
from symbounds.notation.read.reader import Reader
from symbounds.notation.read.tokens.source import Token
from symbounds.notation.read.vocabulary import Definition
from symbounds.statements.terms import TRUE, Number, Term, Variable, call, joined


def with_argument(reader: Reader, stem: Name, script: Token | None, name: str) -> Name:
    """In the body of `H(p) = \\sum_i p_i`, called on q, `p_i` is `q_i`. In `f(x) = x - x_0`, `x_0` stays."""
    found, definition = parts(stem.core), reader.definition
    if found is None or definition is None or name in reader.local:
        return stem
    parameter = next((x for x in definition.parameters if key(x) == key(found.core)), None)
    if parameter is None or key(name) == key(parameter):
        return stem
    argument = reader.local[parameter]
    is_name = isinstance(argument, Variable) and not argument.tag.startswith("bound")
    given = parts(argument.name) if isinstance(argument, Variable) and is_name else None
    is_bare = definition.has_bare(parameter)
    if given == Name(found.core) or is_bare and not (script and any(map(reader.is_index, script.names))):
        return stem
    if is_bare or given is None or given.sub or given.sup or "prime" in given.marks:
        raise InputError(
            f"{definition.name} puts a subscript or an accent on {parameter}, "
            "so it takes a plain name, and must not use it bare as well."
        )
    return stem._replace(core=str(given._replace(marks=given.marks + found.marks, sub=found.sub)))


def expand(reader: Reader, definition: Definition, values: list[Term]) -> Term:
    if not definition.body:
        raise InputError(f"{definition.name} is defined by itself.")
    if len(values) != len(definition.parameters):
        raise InputError(
            f"{definition.name} takes {len(definition.parameters)} arguments, not {len(values)}."
        )
    local = reader.indices | dict(zip(definition.parameters, values, strict=True))
    inner = replace(reader, source=definition.source, local=local, definition=definition)
    return inner.expression(definition.body, len(definition.source.text))


def but_for_entries(
    reader: Reader, base: str, indices: list[Term], value: Term, general: Definition | None = None
) -> Term:
    """An entry that has a definition of its own, as in `a_0 = 1`, has it under any index."""
    for entry in reader.vocabulary.entries.get(key(base), ()):
        places = entry.name.rpartition("_")[2].strip("()").split(",")
        is_word = places[0].isalpha() and not is_letter(places[0])  # as in `n_{\max}`
        if entry is general or is_word:
            continue
        is_numbered = len(places) == len(indices) and all(re.fullmatch(r"-?\d+", x) for x in places)
        if not is_numbered or not reader.vocabulary.definitions.find(entry.name, False).body:
            raise InputError(f"{entry.name} has a definition, and may be one of the entries of {base} here.")
        same = [call("==", index, int(place)) for index, place in zip(indices, places, strict=True)]
        if not any(isinstance(x, Number) and x != y for x, y in (event.args for event in same)):
            value = call("cases", expand(reader, entry, []), joined("and", same), value, TRUE)
    return value
