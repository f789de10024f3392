"""The long tests use the harness of the end-to-end tests."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))

from cluster import cluster  # noqa: E402

__all__ = ["cluster"]
