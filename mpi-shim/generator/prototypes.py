"""Reads the functions that a preprocessed mpi.h declares."""

import re
from typing import Dict, List, NamedTuple

# Clocks, the tools interface and handle conversions are not wrapped.
UNWRAPPED = re.compile(r"Wtime|Wtick|T_.*|.*_(c|f|f08)2(c|f|f08)")
DECLARATION = re.compile(r"\b(\w+)\s+MPI_(\w+)\s*\(([^()]*)\)")
PARAMETER = re.compile(r"(.*?[\s*])(\w+)\s*((?:\[\w*\])*)")


class Parameter(NamedTuple):
    type: str
    name: str
    brackets: str = ""


class Prototype(NamedTuple):
    name: str  # Without "MPI_".
    result: str
    parameters: List[Parameter]
    variadic: bool


def parse_parameter(text: str, position: int) -> Parameter:
    match = PARAMETER.fullmatch(text)
    if not match:
        return Parameter(text + " ", f"argument{position}")
    # The header's names differ between libraries, and could clash with the wrapper's own.
    return Parameter(match.group(1), f"argument{position}", match.group(3))


def read_prototypes(header: str) -> Dict[str, Prototype]:
    prototypes = {}
    for statement in header.split(";"):
        match = DECLARATION.search(" ".join(statement.split()))
        if not match or "typedef" in statement or UNWRAPPED.fullmatch(match.group(2)):
            continue
        result, name, listed = match.groups()
        texts = [text.strip() for text in listed.split(",")]
        parameters = [parse_parameter(text, position) for position, text in enumerate(texts)
                      if text not in ("void", "...", "")]
        prototypes[name] = Prototype(name, result, parameters, "..." in texts)
    return prototypes
