"""Asks top about steer/watched.c, or any other running job."""

import json

from harness import ptsample
from live import wait_until

SOURCE = "steer/watched.c"


def seen(job, condition, *flags):
    """The first picture that meets the condition."""
    def look():
        result = ptsample("top", job.folder, "--format", "json", *flags)
        assert result.returncode == 0, result.stderr
        picture = json.loads(result.stdout)
        return picture if condition(picture) else None

    return wait_until(look, "top showed what was expected")


def end(job):
    (job.folder.parent / "end").touch()
    return job.finish()
