#!/usr/bin/env python3
"""Runs the `sideman` command from a checkout, without installing it."""

import sys
from pathlib import Path
from types import ModuleType

# At import time, because worker processes import this file again to find the package.
package = sys.modules["sideman"] = ModuleType("sideman")
package.__path__ = [str(Path(__file__).resolve().parent)]

if __name__ == "__main__":
    from sideman.realtime.command.main import main

    sys.exit(main())
