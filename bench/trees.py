"""The real trees that the benchmarks work in: this repository, and Debian's linux-source."""

import shutil
import subprocess
from pathlib import Path

from harness import Failed, Home, mounted

CHECKOUT = Path(__file__).resolve().parent.parent
# scripts/setup --tests installs the agents and their packages here.
AGENTS = CHECKOUT / "build/agents/node_modules"
LINUX = CHECKOUT / "build/linux-source"


def clone_checkout(home: Home) -> None:
    """Makes the project a clone of this repository."""
    bundle = home.scratch / "checkout.bundle"
    subprocess.run(["git", "-c", f"safe.directory={CHECKOUT}", "-C", CHECKOUT, "bundle", "create",
                    "--quiet", bundle, "HEAD"], check=True)
    home.run("git", "clone", "--quiet", bundle, ".")
    home.run("git", "switch", "--quiet", "--create", "main")


def unpack_linux(folder: Path) -> None:
    archive = max(Path("/usr/src").glob("linux-source-*.tar.xz"), default=None)
    if archive is None:
        raise Failed("the package linux-source is not installed")
    subprocess.run(["tar", "-xf", archive, "--strip-components=1", "-C", folder], check=True)
    (folder / ".gitignore").unlink()  # Debian's ignores everything.


def linux_repository(home: Home) -> Path:
    """linux-source, committed by the home's user. That takes a minute, so it is kept."""
    if not LINUX.exists():
        unfinished = LINUX.with_suffix(".new")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        unpack_linux(unfinished)
        with mounted(unfinished, home.project):
            home.commit()
        unfinished.rename(LINUX)
    return LINUX


def from_agents(name: str) -> Path:
    path = AGENTS / name
    if not path.exists():
        raise Failed(f"{path} is missing; run scripts/setup --tests")
    return path
