"""embed.py FOLDER: prints the head of report.html, with the styles and modules in FOLDER inside.

Each module becomes a data: URL in an import map, so that they stay real modules in one file.
"""
import base64
import hashlib
import json
import sys
from pathlib import Path


def in_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def permit(text: str) -> str:
    return f"'sha256-{in_base64(hashlib.sha256(text.encode()).digest())}'"


def as_url(module: Path, name: str) -> str:
    code = module.read_bytes() + f"//# sourceURL=page/{name}\n".encode()
    return f"data:text/javascript;charset=utf-8;base64,{in_base64(code)}"


def head(folder: Path) -> str:
    modules = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*.js"))}
    imports = json.dumps(
        {"imports": {f"page/{name}": as_url(path, name) for name, path in modules.items()}})
    style = "".join(path.read_text(encoding="utf-8") for path in sorted(folder.rglob("*.css")))
    start = 'import "page/main.js";'
    policy = (f"default-src 'none'; script-src data: {permit(imports)} {permit(start)}; "
              f"style-src {permit(style)}; img-src data:; base-uri 'none'; form-action 'none'; "
              "require-trusted-types-for 'script'")
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>ptsample</title>
<link rel="icon" href="data:,">
<style>{style}</style>
<script type="importmap">{imports}</script>
<script type="module">{start}</script>
</head>
"""


if __name__ == "__main__":
    sys.stdout.buffer.write(head(Path(sys.argv[1])).encode())
