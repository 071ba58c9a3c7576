"""libraries.py BUILD FOLDER: puts in FOLDER the licence of each library that a build loads or has compiled in."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

GLIBC = re.compile(r"ld-linux|lib(c|m|mvec|dl|rt|pthread|util)\.so")
# Every system has these, and one at least as new as its own compiler's.
COMPILER_RUNTIME = re.compile(r"(/usr)?/lib.*/lib(stdc\+\+|gcc_s)\.so")
# What is compiled into our own binaries, as conda-forge and Debian call it.
BUILT_IN = {
    "antlr-cpp-runtime": "libantlr4-runtime-dev",
    "cli11": "libcli11-dev",
    "eigen": "libeigen3-dev",
    "fast_float": "libfast-float-dev",
    "nlohmann_json": "nlohmann-json3-dev",
    "openblas": "libopenblas-dev",
    "pugixml": "libpugixml-dev",
    "zlib": "zlib1g-dev",
}


def output_of(*words: str | Path) -> str:
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout


def libraries_of(binary: Path) -> dict[str, Path]:
    """All that it loads and that a system may lack, by the names that it asks for."""
    listing = output_of("ldd", binary)
    if "not found" in listing:
        sys.exit(f"{binary} lacks a library:\n{listing}")
    found = re.findall(r"(\S+) => (.+) \(0x", listing)
    return {name: Path(path) for name, path in found if not GLIBC.search(name) and not COMPILER_RUNTIME.match(path)}


def lazy_libraries_of(build: Path) -> list[Path]:
    """The libraries that are loaded by name when they are first needed."""
    cache = (build / "CMakeCache.txt").read_text()
    return [*map(Path, re.findall(r"(?m)^(?:EDIT|NLOPT|CLP|DSDP)_SHARED:\w+=(.+)$", cache))]


def conda_licences(prefix: Path, libraries: Iterable[Path], folder: Path) -> None:
    files = {os.path.relpath(library.resolve(), prefix.resolve()) for library in libraries}
    for record in prefix.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        if package["name"] not in BUILT_IN and files.isdisjoint(package["files"]):
            continue
        own = folder / package["name"]
        texts = Path(package["extracted_package_dir"], "info/licenses")
        shutil.copytree(texts, own) if texts.is_dir() else own.mkdir(parents=True)
        # GCC's libraries install their licence, and pugixml has its own at the end of its header.
        for file in package["files"]:
            if file.startswith(("share/licenses/", "include/pugixml.hpp")):
                shutil.copy(prefix / file, own)
        (own / "NOTICE").write_text(f"{package['name']} {package['version']}: {package['license']}\n")


def debian_licences(libraries: Iterable[Path], folder: Path) -> None:
    patterns = ["*/" + "/".join(library.resolve().parts[-2:]) for library in libraries]
    owners = {line.split(":")[0] for line in output_of("dpkg", "--search", *patterns).splitlines()}
    for package in owners | set(BUILT_IN.values()):
        (folder / package).mkdir(parents=True)
        shutil.copy(f"/usr/share/doc/{package}/copyright", folder / package)
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")


def write_licences(build: Path, folder: Path) -> None:
    libraries = lazy_libraries_of(build)
    for binary in (build / "qpnc", build / "libqpn.so", *lazy_libraries_of(build)):
        libraries += libraries_of(binary).values()
    prefixes = {parent for path in libraries for parent in path.resolve().parents if (parent / "conda-meta").is_dir()}
    conda_licences(max(prefixes), libraries, folder) if prefixes else debian_licences(libraries, folder)


if __name__ == "__main__":
    write_licences(Path(sys.argv[1]), Path(sys.argv[2]))
