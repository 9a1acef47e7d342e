# SPDX-License-Identifier: MIT
"""`make docs` sets KERNEL_SOURCE to a kernel tree, whose kernel-doc reads our headers."""

import os
import sys
from pathlib import Path

_kernel = Path(os.environ["KERNEL_SOURCE"])
_checkout = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(_kernel / "Documentation/sphinx"))
os.environ["srctree"] = str(_checkout)

project = "hmmgpu"
extensions = ["kerneldoc"]
primary_domain = "c"
highlight_language = "none"
html_show_copyright = False

kerneldoc_bin = str(_kernel / "scripts/kernel-doc")
kerneldoc_srctree = str(_checkout)
