"""Writes the C source of one back end."""

import re
from typing import Dict, List

from prototypes import Parameter, Prototype
from semantics import meaning_of

HEADERS = ["abi/collectives", "abi/completion", "abi/error_handlers", "abi/file_io",
           "abi/lifecycle", "abi/one_sided", "abi/point_to_point", "numbering"]
# MPI_Pcontrol's further arguments are for other tools: pass on those that registers can hold.
VARIADIC = ([Parameter("void *", f"word{i}") for i in range(5)]
            + [Parameter("double ", f"real{i}") for i in range(8)])


def named_parameters(prototype: Prototype, names: str) -> List[Parameter]:
    leading, _, trailing = (part.split() for part in names.partition("..."))
    skipped = len(prototype.parameters) - len(leading) - len(trailing)
    if skipped < 0:
        raise ValueError(f"MPI_{prototype.name} has fewer parameters than '{names}'")
    return [parameter if name == "_" else parameter._replace(name=name)
            for parameter, name in zip(prototype.parameters, leading + ["_"] * skipped + trailing)]


def mode_of(name: str, parameters: List[Parameter]) -> str:
    if not re.fullmatch(r"MPIO?_Request ?\* ?", parameters[-1].type):
        return "PTS_BLOCKING"
    mode = "PTS_PERSISTENT" if re.search(r"_init(_c)?$", name) else "PTS_IMMEDIATE"
    return f"{mode}({parameters[-1].name})"


def wrapper(prototype: Prototype) -> str:
    meaning = meaning_of(prototype.name)
    parameters = named_parameters(prototype, meaning.parameters)
    function = f"wrap_{prototype.name}"
    next_type = f"__typeof__({function})"
    if prototype.variadic:
        fixed = ", ".join(parameter.type for parameter in parameters)
        next_type = f"__typeof__({prototype.result}({fixed}, ...))"
        parameters += VARIADIC
    declared = ", ".join("".join(parameter) for parameter in parameters) or "void"
    onward = f"next({', '.join(parameter.name for parameter in parameters)})"
    size, kind = "" if meaning.hot else "_compact", f"PTS_CALL_{meaning.kind}"
    success = re.sub(r"\bmode\b", lambda _: mode_of(prototype.name, parameters), meaning.success)
    lines = [
        f"{next_type} *next = next_by_name[pts_shim_tls.name];",
        "struct pts_call call;",
        meaning.prepare,
        f"if (!pts_enter{size}(&call, {kind}, __builtin_return_address(0))) return {onward};",
        meaning.before,
        f"{prototype.result} rc = {onward};",
        success and f"if (rc == MPI_SUCCESS) {{ {success} }}",
        meaning.after,
        f"pts_leave{size}(&call, {kind});",
        "return rc;",
    ]
    body = "".join(f"\t{line}\n" for line in lines if line)
    return f"static {prototype.result} {function}({declared})\n{{\n{body}}}\n"


def backend_source(prototypes: Dict[str, Prototype], numbers: Dict[str, int]) -> str:
    return "\n".join([
        *(f'#include "mpi-shim/{header}.h"' for header in HEADERS),
        "\nstatic void *next_by_name[2 * PTS_FUNCTIONS];\n",
        *(wrapper(prototype) for prototype in prototypes.values()),
        "static void *const wrappers[PTS_FUNCTIONS] = {",
        *(f"\t[{numbers[name]}] = wrap_{name}," for name in prototypes),
        "};\n",
        "const char pts_function_names[PTS_FUNCTIONS][PTS_NAME_SIZE] = {",
        *(f'\t[{numbers[name]}] = "MPI_{name}",' for name in prototypes),
        "};\n",
        "PTS_EXPORT const struct pts_backend pts_backend = {",
        "\tPTS_NUMBERING, pts_library_bind, wrappers, next_by_name",
        "};\n",
    ])
