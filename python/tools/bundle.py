"""bundle.py BUILD PACKAGE: puts qpnc, the shared libraries and their licences in the package's `lib` folder.

Each library gets a name of its own. A process holds one library of each name, so otherwise we would get whichever
libstdc++ or TBB another package had loaded first, and it might be too old.
"""

import importlib.metadata
import json
import os
import re
import shutil
import struct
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


def solvers_of(build: Path) -> dict[str, Path]:
    """The libraries that are loaded by name when a bound first needs them."""
    paths = re.findall(r"(?m)^(?:CLP|DSDP)_SHARED:\w+=(.+)$", (build / "CMakeCache.txt").read_text())
    return {output_of("patchelf", "--print-soname", path).strip(): Path(path) for path in paths}


def keep_symbols_private(library: Path) -> None:
    """Makes its GNU unique symbols weak. The loader would merge them with those of another libstdc++, whatever
    the two are called, and each would then number its locale's facets over the other's."""
    dynamic_symbols, unique, weak = 11, 10, 2
    elf = bytearray(library.read_bytes())
    first_section, section_size, sections = struct.unpack_from("<Q10xHH", elf, 0x28)
    for section in range(first_section, first_section + sections * section_size, section_size):
        kind, start, size, symbol_size = struct.unpack_from("<4xI16xQQ16xQ", elf, section)
        for info in range(start + 4, start + size, symbol_size) if kind == dynamic_symbols else ():
            if elf[info] >> 4 == unique:
                elf[info] = weak << 4 | elf[info] & 15
    library.write_bytes(elf)


def conda_licences(prefix: Path, libraries: Iterable[Path], folder: Path) -> None:
    files = {os.path.relpath(library.resolve(), prefix.resolve()) for library in libraries}
    for record in prefix.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        if package["name"] not in BUILT_IN and files.isdisjoint(package["files"]):
            continue
        own = folder / package["name"]
        texts = Path(package["extracted_package_dir"], "info/licenses")
        shutil.copytree(texts, own) if texts.is_dir() else own.mkdir(parents=True)
        (own / "NOTICE").write_text(f"{package['name']} {package['version']}: {package['license']}\n")


def debian_licences(libraries: Iterable[Path], folder: Path) -> None:
    patterns = ["*/" + "/".join(library.resolve().parts[-2:]) for library in libraries]
    owners = {line.split(":")[0] for line in output_of("dpkg", "--search", *patterns).splitlines()}
    for package in owners | set(BUILT_IN.values()):
        (folder / package).mkdir(parents=True)
        shutil.copy(f"/usr/share/doc/{package}/copyright", folder / package)
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")


def bundle(build: Path, package: Path) -> None:
    (module,) = package.glob("_core.*.so")
    named = {"qpnc": build / "qpnc", **solvers_of(build)}
    # The module needs nothing that the library does not, and only the library knows where the toolchain is.
    library = build / "libqpn.so"
    needed = {output_of("patchelf", "--print-soname", library).strip(): library}
    for binary in (library, *named.values()):
        needed |= libraries_of(binary)
    # BLAS and LAPACK may be one file under two names.
    private = {name: path.resolve().name.replace(".so", "-qpn.so", 1) for name, path in needed.items()}

    folder = package / "lib"
    folder.mkdir()
    for name, source in (named | {private[name]: path for name, path in needed.items()}).items():
        shutil.copyfile(source, folder / name)
        (folder / name).chmod(0o755)
    for binary in (module, *folder.iterdir()):
        if binary.name == "qpnc" or binary.name.startswith("libqpn"):
            output_of("strip", "--strip-unneeded", binary)
        if binary.name in private.values():
            keep_symbols_private(binary)
            output_of("patchelf", "--set-soname", binary.name, binary)
        for name in private.keys() & output_of("patchelf", "--print-needed", binary).split():
            output_of("patchelf", "--replace-needed", name, private[name], binary)
        output_of("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/lib" if binary == module else "$ORIGIN", binary)

    others = [path for path in (needed | named).values() if not path.name.startswith(("qpnc", "libqpn"))]
    prefixes = {parent for path in others for parent in path.resolve().parents if (parent / "conda-meta").is_dir()}
    licences = folder / "licences"
    conda_licences(max(prefixes), others, licences) if prefixes else debian_licences(others, licences)
    (licences / "nanobind").mkdir()
    for file in importlib.metadata.files("nanobind") or []:
        if file.name == "LICENSE":
            shutil.copy(str(file.locate()), licences / "nanobind" / f"{file.parent.name}.txt")


if __name__ == "__main__":
    bundle(Path(sys.argv[1]), Path(sys.argv[2]))
