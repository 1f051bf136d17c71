"""A locale whose decimal mark is a comma, built once if the system has none."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile


def has_comma(environment):
    done = subprocess.run(["locale", "decimal_point"], env=environment, capture_output=True)
    return done.stdout.strip() == b","


@functools.lru_cache(maxsize=None)
def comma_environment():
    environment = {**os.environ, "LC_ALL": "de_DE.ISO8859-1"}
    if not has_comma(environment):
        environment["LOCPATH"] = folder = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, folder)
        target = f"{folder}/{environment['LC_ALL']}"
        subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", target], check=True)
        assert has_comma(environment)
    return environment
