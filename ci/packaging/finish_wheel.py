"""Usage: finish_wheel.py FOLDER. Frees an installation from the environment that this Python is in.

cmake/wheel.cmake runs it, as the last step of making a wheel.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import lief

PINNED = Path(sys.prefix)
CXX_RUNTIME = "libstdc++.so.6"
SYSTEM_RUNTIMES = {CXX_RUNTIME, "libgcc_s.so.1"}

# The conda-forge packages of which the wheel holds a library, or compiled code.
PACKAGES = (
    "cli11 cpptrace fmt gperftools libboost-headers libdwarf libjemalloc "
    "libunwind libzlib magic_enum mimalloc tomlplusplus zstd"
)


def elf(file: Path) -> lief.ELF.Binary:
    binary = lief.ELF.parse(file)
    assert binary is not None, file
    return binary


def carry_libraries_of(file: Path, folder: Path) -> None:
    for name in map(str, elf(file).libraries):
        pinned, copy = PINNED / "lib" / name, folder / name
        if name in SYSTEM_RUNTIMES or not pinned.exists() or copy.exists():
            continue
        shutil.copy(pinned, copy)
        library = elf(copy)
        if library.has_library(CXX_RUNTIME):  # the program that loads it has one inside
            library.remove_version_requirement(CXX_RUNTIME)
            library.remove_library(CXX_RUNTIME)
            library.write(copy)
        carry_libraries_of(copy, folder)


def copy_licences(folder: Path) -> None:
    sources = ["The wheel holds conda-forge's builds of these. Each one's source is at:\n"]
    for name in PACKAGES.split():
        (description,) = PINNED.glob(f"conda-meta/{name}-[0-9]*.json")
        package = json.loads(description.read_text())
        info = Path(package["extracted_package_dir"], "info")
        if not info.exists():
            sys.exit(f"memslope: the licence of {name} is gone from {info}. Delete {PINNED}")
        shutil.copytree(info / "licenses", folder / name)
        home = json.loads((info / "about.json").read_text())["home"]
        sources.append(f"{name} {package['version']} ({package['license']}): {home}")
    (folder / "README").write_text("\n".join(sources) + "\n")


def main(installation: Path) -> None:
    libraries = installation / "lib/memslope"
    compiled = [installation / "bin/memslope"]
    for file in libraries.iterdir():
        if file.is_symlink():
            borrowed = file.resolve()
            file.unlink()
            shutil.copy(borrowed, file)
        else:
            compiled.append(file)
    for file in compiled:
        carry_libraries_of(file, libraries)
        subprocess.run([PINNED / "bin/x86_64-conda-linux-gnu-strip", file], check=True)
        subprocess.run(
            [PINNED / "bin/patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", file], check=True
        )
    copy_licences(installation / "share/doc/memslope/licenses")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
