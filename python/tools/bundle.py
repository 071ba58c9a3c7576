"""bundle.py BUILD PACKAGE: puts qpnc, the shared libraries and their licences in the package's `lib` folder.

Each library gets a name of its own. A process holds one library of each name, so otherwise we would get whichever
libstdc++ or TBB another package had loaded first, and it might be too old.
"""

import importlib.metadata
import shutil
import struct
import sys
from pathlib import Path

from libraries import lazy_libraries_of, libraries_of, output_of, write_licences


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


def bundle(build: Path, package: Path) -> None:
    (module,) = package.glob("_core.*.so")
    lazy = {output_of("patchelf", "--print-soname", path).strip(): path for path in lazy_libraries_of(build)}
    named = {"qpnc": build / "qpnc", **lazy}
    # The module needs nothing that the library does not, and only the library knows where the toolchain is.
    library = build / "libqpn.so"
    needed = {output_of("patchelf", "--print-soname", library).strip(): library}
    for binary in (library, *named.values()):
        needed |= libraries_of(binary)
    # What is loaded as DSDP has our two functions for its errors, and then loads DSDP itself.
    (dsdp,) = (name for name in lazy if "dsdp" in name)
    needed[dsdp], named[dsdp] = lazy[dsdp], package / "libdsdp_errors.so"
    output_of("patchelf", "--add-needed", dsdp, named[dsdp])
    # BLAS and LAPACK may be one file under two names.
    private = {name: path.resolve().name.replace(".so", "-qpn.so", 1) for name, path in needed.items()}

    folder = package / "lib"
    folder.mkdir()
    for name, source in (named | {private[name]: path for name, path in needed.items()}).items():
        shutil.copyfile(source, folder / name)
        (folder / name).chmod(0o755)
    named[dsdp].unlink()
    for binary in (module, *folder.iterdir()):
        if binary.name == "qpnc" or binary.name.startswith("libqpn"):
            output_of("strip", "--strip-unneeded", binary)
        if binary.name in private.values():
            keep_symbols_private(binary)
            output_of("patchelf", "--set-soname", binary.name, binary)
        for name in private.keys() & output_of("patchelf", "--print-needed", binary).split():
            output_of("patchelf", "--replace-needed", name, private[name], binary)
        output_of("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/lib" if binary == module else "$ORIGIN", binary)

    licences = folder / "licences"
    write_licences(build, licences)
    (licences / "nanobind").mkdir()
    for file in importlib.metadata.files("nanobind") or []:
        if file.name == "LICENSE":
            shutil.copy(str(file.locate()), licences / "nanobind" / f"{file.parent.name}.txt")


if __name__ == "__main__":
    bundle(Path(sys.argv[1]), Path(sys.argv[2]))
