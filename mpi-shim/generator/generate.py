"""Usage: generate.py FOLDER [ABI.i...]

Writes the front's list of names and each back end's wrappers, from preprocessed copies of mpi.h.
"""

import hashlib
import sys
from pathlib import Path
from typing import Dict, Iterable, List, Tuple

from prototypes import read_prototypes
from wrappers import backend_source

# Even without a back end, the front must see MPI start to say that it is not recorded.
ALWAYS = {"Init", "Init_thread"}


def number_functions(names: Iterable[str]) -> Dict[str, int]:
    """Numbers them as backend.h describes."""
    listed = set(names)
    plain = sorted({name[:-2] if name.endswith("_c") else name for name in listed})
    return {name + suffix: 2 * position + large
            for position, name in enumerate(plain) for large, suffix in enumerate(("", "_c"))
            if name + suffix in listed}


def fortran_names(numbers: Dict[str, int]) -> List[Tuple[str, int]]:
    """The symbols of mpif.h, mpi and mpi_f08, each with the number of its plain C function."""
    names = []
    for name, number in numbers.items():
        if name.endswith("_c"):
            stem, endings = name[:-2], ["f08_large_", "f08ts_large_"]
        else:
            stem, endings = name, ["", "f08_", "f08ts_"]
        if name in ("Alloc_mem", "Win_allocate", "Win_allocate_shared", "Win_shared_query"):
            endings.append("cptr_")
        names += [(f"mpi_{stem.lower()}_{ending}", number & ~1) for ending in endings]
    return names


def write_front(folder: Path, numbers: Dict[str, int]) -> None:
    functions = (max(numbers.values()) | 1) + 1
    names = {2 * number + profiling: f"{prefix}_{name}" for name, number in numbers.items()
             for profiling, prefix in enumerate(("MPI", "PMPI"))}
    stubs = [f"c_name {name}, {number}\n" for number, name in names.items()]
    for number, (name, function) in enumerate(fortran_names(numbers), 2 * functions):
        names[number] = name
        stubs.append(f"fortran_name {name}, {number}, {function}\n")
    listing = "".join(f'[{number}] = "{name}",\n' for number, name in names.items())
    (folder / "stubs.inc").write_text("".join(stubs))
    (folder / "names.inc").write_text(listing)
    (folder / "numbering.h").write_text(
        f"#define PTS_FUNCTIONS {functions}\n"
        f"#define PTS_NAMES {max(names) + 1}\n"
        f"#define PTS_NUMBERING 0x{hashlib.sha256(listing.encode()).hexdigest()[:16]}u\n")


def main(folder: Path, headers: List[Path]) -> None:
    abis = {header.stem: read_prototypes(header.read_text()) for header in headers}
    numbers = number_functions(ALWAYS.union(*abis.values()))
    for abi, prototypes in abis.items():
        (folder / f"wrappers_{abi}.c").write_text(backend_source(prototypes, numbers))
    write_front(folder, numbers)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(word) for word in sys.argv[2:]])
