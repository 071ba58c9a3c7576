"""The build backend: gets the toolchain and builds the library as scripts/run does, then hands over to scikit-build-core.

QPN_BUILD may name a folder in which `qpn` and `qpnc` have been built already, with the toolchain that is in use.
"""

import os
import subprocess
import sysconfig
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import build_sdist, get_requires_for_build_sdist, get_requires_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_sdist", "get_requires_for_build_wheel"]

ROOT = Path(__file__).resolve().parents[2]


def build_library() -> None:
    steps = ["source scripts/setup.sh", "use_toolchain", "build release qpnc", "build release qpn", "env -0"]
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        steps.insert(1, "debian_install python3-dev")
    # pip points PYTHONPATH at its own environment, which the toolchain's programs must not see.
    outside = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(["bash", "-ec", "; ".join(steps)], cwd=ROOT, env=outside, stdout=subprocess.PIPE, check=True)
    toolchain = dict(entry.split("=", 1) for entry in os.fsdecode(done.stdout).split("\0") if entry)
    os.environ.update({name: toolchain[name] for name in ("PATH", "CXX", "CMAKE_PREFIX_PATH") if name in toolchain})
    os.environ["QPN_BUILD"] = str(ROOT / "build/release")


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, list[str] | str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    if "QPN_BUILD" not in os.environ:
        build_library()
    return str(build.build_wheel(wheel_directory, config_settings, metadata_directory))
