"""Prints the columns that docs/tables.md describes, as the items of a C array."""

import json
import re
import sys
from pathlib import Path
from typing import Dict, Iterator, List

HEADER = ["Column", "Unit", "Meaning"]
COMMON = "Conventions"


def plain(markdown: str) -> str:
    return re.sub(r"\[([^][]+)\]\([^)]*\)", r"\1", markdown).replace("**", "").replace("`", "")


def rows_of(page: str) -> Iterator[List[str]]:
    """Table, columns, unit and meaning. A row that names no table continues one, or its heading."""
    table, describes = "", False
    for line in page.splitlines():
        cells = [plain(cell.strip()) for cell in line.split("|")[1:-1]]
        if line.startswith("##"):
            table = line.lstrip("# ")
        if not line.startswith("|") or cells[-3:] == HEADER:
            describes = line.startswith("|")
        elif describes and cells[0] != "---":
            table = cells[0] if len(cells) > len(HEADER) and cells[0] else table
            yield [table, *cells[-3:]]


def main() -> None:
    common: Dict[str, str] = {}
    for table, columns, unit, meaning in rows_of(Path(sys.argv[1]).read_text(encoding="utf-8")):
        for column in columns.split(", "):
            if table == COMMON:
                common[column] = meaning
                continue
            texts = [table, column, unit, meaning or common.get(column, "")]
            print("{", ", ".join(json.dumps(text) for text in texts), "},")


if __name__ == "__main__":
    main()
