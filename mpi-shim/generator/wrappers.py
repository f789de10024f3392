"""Writes the C source of one back end."""

import re
from typing import Dict, List

from prototypes import Parameter, Prototype
from semantics import Shortcut, meaning_of

HEADERS = ["abi/awaited", "abi/collectives", "abi/completion", "abi/error_handlers",
           "abi/file_io", "abi/habits", "abi/lifecycle", "abi/one_sided", "abi/point_to_point",
           "numbering"]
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


def definition(head: str, lines: List[str]) -> str:
    body = "".join(f"\t{line}\n" for line in lines if line)
    return f"static {head}\n{{\n{body}}}\n"


def quick_wrapper(name: str, parameters: List[Parameter], shortcut: Shortcut,
                  ending: List[str]) -> str:
    """It stands before general_NAME(). Only a poll has an ending."""
    declared = ", ".join("".join(parameter) for parameter in parameters)
    passed = ", ".join(parameter.name for parameter in parameters)
    kept = [*filter(None, ["struct pts_tally *tally", "int rc", shortcut.kept])]
    kept_names = ", ".join(re.findall(r"\w+$", declaration)[0] for declaration in kept)
    end = definition(f"PTS_APART int end_{name}({', '.join(kept)}, {declared})", [
        " ".join(f"(void){parameter.name};" for parameter in parameters),
        "struct pts_call call;", "pts_quick_resume_poll(&call, tally);", *ending])
    return (end if ending else "") + definition(f"int wrap_{name}({declared})", [
        f"__typeof__(wrap_{name}) *next = next_by_name[pts_shim_tls.name];",
        "struct pts_caller caller = PTS_CALLER;",
        f"{shortcut.record} quick;",
        f"if (!PTS_LIKELY({shortcut.enter})) {{",
        "\tpts_shim_tls.caller = caller;",
        f"\treturn general_{name}({passed});",
        "}",
        shortcut.before,
        f"int rc = next({passed});",
        shortcut.leave,
        f"return end_{name}(quick.{kept_names}, {passed});" if ending else "",
    ])


def wrapper(prototype: Prototype) -> str:
    meaning = meaning_of(prototype.name)
    parameters = named_parameters(prototype, meaning.parameters)
    function = f"{'general' if meaning.shortcut else 'wrap'}_{prototype.name}"
    next_type = f"__typeof__({function})"
    if prototype.variadic:
        fixed = ", ".join(parameter.type for parameter in parameters)
        next_type = f"__typeof__({prototype.result}({fixed}, ...))"
        parameters += VARIADIC
    declared = ", ".join("".join(parameter) for parameter in parameters) or "void"
    onward = f"next({', '.join(parameter.name for parameter in parameters)})"
    size, kind = "" if meaning.hot else "_compact", f"PTS_CALL_{meaning.kind}"
    success = re.sub(r"\bmode\b", lambda _: mode_of(prototype.name, parameters), meaning.success)
    caller = "pts_shim_tls.caller" if meaning.shortcut else "PTS_CALLER"
    ending = [
        success and f"if (PTS_LIKELY(rc == MPI_SUCCESS)) {{ {success} }}",
        meaning.after,
        f"pts_leave{size}(&call, {kind});",
        "return rc;",
    ]
    head = f"{prototype.result} {function}({declared})"
    lines = [
        f"{next_type} *next = next_by_name[pts_shim_tls.name];",
        "struct pts_call call;",
        meaning.prepare,
        f"if (!pts_enter{size}(&call, {kind}, {caller})) return {onward};",
        meaning.before,
        f"{prototype.result} rc = {onward};",
        *ending,
    ]
    if not meaning.shortcut:
        return definition(head, lines)
    return definition("PTS_APART " + head, lines) + quick_wrapper(
        prototype.name, parameters, meaning.shortcut, ending if meaning.kind == "POLL" else [])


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
        "const uint8_t pts_function_awaits[PTS_FUNCTIONS] = {",
        *(f"\t[{numbers[name]}] = PTS_AWAITS_{meaning_of(name).awaits}," for name in prototypes),
        "};\n",
        "PTS_EXPORT const struct pts_backend pts_backend = {",
        "\tPTS_NUMBERING, pts_library_bind, wrappers, next_by_name",
        "};\n",
    ])
