"""Passes the alias on to a child process. See Note [Child processes] in `finder.py`.

Any Python may run this file, however old, so its syntax is the plainest.
"""

import os
import sys

here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if entry != here]

name = "rushlight.compat.finder"
environment = os.path.realpath(sys.prefix) + ":" + str(sys.hexversion)
if os.environ.get("RUSHLIGHT_ALIAS") == environment and name not in sys.modules:
    from importlib import util

    # Loaded by its path, since importing it by name would import all of rushlight.
    spec = util.spec_from_file_location(name, os.path.join(os.path.dirname(here), "finder.py"))
    assert spec and spec.loader
    finder = sys.modules[name] = util.module_from_spec(spec)
    spec.loader.exec_module(finder)
    finder.install()

# Make way for the `sitecustomize` that this one hides. If there is none, `site` expects the error.
del sys.modules["sitecustomize"]
__import__("sitecustomize")
