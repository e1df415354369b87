"""Checks that each folder in src includes only itself and the layers beneath it.

The core includes no feature. A feature includes only the features above it in the table.
A feature's operations return data, so they include nothing that parses words, prints or asks.
Only a few files start programs, so that none gets round the check in host/exec.h.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SRC = Path(__file__).resolve().parent.parent / "src"
# Lowest first. Folders on one line do not know each other.
CORE = [
    ["sys"],
    ["ipc"],
    ["policy"],
    ["host"],
    ["plan"],
    ["net", "terminal"],
    ["proxy"],
    ["sandbox"],
    ["supervisor"],
    ["cli"],
]
# Finding the project takes git's configuration, and reading the index takes the project.
SAME_AS = {"git": "host"}
# It holds only declarations, so every layer may include it.
INTERFACE = "feature_table.h"
NOT_IN_OPERATIONS = re.compile(
    r"cli/|terminal/messages\.h|.*/(commands/|(\w+_command|commands|progress_bar)\.h)"
)
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')
STARTS_A_PROGRAM = re.compile(r"::(f?exec[lv]\w*|posix_spawnp?|popen|system)\(")
NAMES_A_BACK_END = re.compile(
    r"Isolation::|policy\.isolation|sandbox/(namespaces|landlock_only|gvisor)/"
)
# sys::spawn(), the command inside its jail, jail itself as the reaper, and runsc, sudo and podman
# inside a jail.
MAY_START_PROGRAMS = {"sys/process.cpp", "sandbox/job.cpp", "sandbox/landlock_only/jail.cpp",
                      "sandbox/gvisor/runsc.cpp", "features/containers/engine_init.cpp",
                      "features/system_layer/root_process.cpp",
                      "features/system_layer/sudo_command.cpp"}


def ranks() -> dict[str, int]:
    rows = re.findall(r"&(\w+)::kFeature", (SRC / "features/table.cpp").read_text())
    layers = CORE + [[f"features/{name}"] for name in rows] + [["features"], ["."]]
    return {folder: rank for rank, folders in enumerate(layers) for folder in folders}


def folder_of(path: Path) -> str:
    parts = path.parent.parts
    folder = "/".join(parts[:2] if parts[:1] == ("features",) else parts[:1]) or "."
    return SAME_AS.get(folder, folder)


def faults(source: Path, rank: dict[str, int]) -> Iterator[str]:
    folder = folder_of(source.relative_to(SRC))
    if folder not in rank:
        yield f"{source}: {folder} is neither in CORE nor in the table of features"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if STARTS_A_PROGRAM.search(line) and str(source.relative_to(SRC)) not in MAY_START_PROGRAMS:
            yield f"{source}:{number}: start programs with host::HostProgram or sys::spawn"
        if folder.startswith("features") and NAMES_A_BACK_END.search(line):
            yield f"{source}:{number}: ask the back end what it can do, not which one it is"
        include = INCLUDE.match(line)
        if not include or include[1] == INTERFACE:
            continue
        used = folder_of(Path(include[1]))
        if used not in rank or not (SRC / include[1]).is_file() or ".." in include[1]:
            yield f"{source}:{number}: write {include[1]} as a path from src"
        elif used != folder and rank[used] >= rank[folder]:
            yield f"{source}:{number}: {folder} may not include {used}"
        elif "operations" in source.relative_to(SRC).parts and NOT_IN_OPERATIONS.match(include[1]):
            yield f"{source}:{number}: an operation may not include {include[1]}"


def main() -> int:
    rank = ranks()
    found = [
        fault
        for source in sorted(SRC.rglob("*"))
        if source.suffix in (".h", ".cpp")
        for fault in faults(source, rank)
    ]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
