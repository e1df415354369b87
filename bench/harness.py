"""What the benchmarks share: a scratch home, taking turns, and tables."""

import os
import pwd
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import processes

Words = Sequence[str | Path]
# A figure, or nothing if its peer failed.
Figure = float | None

PEERS = Path(os.environ["PEERS"])
LONGEST_STEP = 120


def scaled(count: int) -> int:
    """BENCH_SCALE=0.01 makes a benchmark small, to see that it works."""
    return max(1, round(count * float(os.environ.get("BENCH_SCALE") or 1)))


class Failed(Exception):
    """A command gave no figure."""


@dataclass
class Home:
    """A user's scratch home, with a project in it and a copy of jail beside it."""

    user: pwd.struct_passwd
    scratch: Path

    @property
    def path(self) -> Path:
        return self.scratch / "home"

    @property
    def project(self) -> Path:
        return self.path / "project"

    @property
    def jail(self) -> Path:
        return self.scratch / "jail"

    def write(self, name: str, text: str) -> Path:
        """Makes a file, and its folders, below the home."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def fill_project(self, files: int) -> None:
        """With small files, 100 to a folder."""
        for number in range(files):
            folder = f"project/part{number // 3200}/module{number // 100 % 32}"
            self.write(f"{folder}/file{number}.txt", f"line {number}\n" * 20)

    def hand_over(self) -> None:
        owner = f"{self.user.pw_uid}:{self.user.pw_gid}"
        subprocess.run(["chown", "--recursive", owner, self.path], check=True)

    def commit(self) -> None:
        """Makes the project a repository that holds all its files."""
        self.hand_over()
        self.run("git", "init", "--quiet")
        self.run("git", "-c", "core.bigFileThreshold=1", "add", "--all")  # Straight into a pack.
        self.run("git", "-c", "user.name=Bench", "-c", "user.email=bench@localhost", "-c",
                 "gc.auto=0", "commit", "--quiet", "--allow-empty", "--message", "Start")

    def popen(self, *argv: str | Path, **options: Any) -> "subprocess.Popen[str]":
        defaults: dict[str, Any] = dict(
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        return subprocess.Popen(
            argv, text=True, cwd=self.project,
            env={"HOME": str(self.path), "PATH": f"{PEERS}/bin:/usr/bin:/bin"},
            user=self.user.pw_uid, group=self.user.pw_gid, extra_groups=[],
            **(defaults | options))

    @contextmanager
    def start(self, *argv: str | Path, **options: Any) -> Iterator["subprocess.Popen[str]"]:
        """Runs a command for the length of a `with`, and ends what is left of it then."""
        with self.popen(*argv, **options) as child:
            try:
                yield child
            finally:
                if child.poll() is None:
                    processes.end(child.pid)

    def run(self, *argv: str | Path) -> str:
        """Runs a command in the project, and returns its output."""
        with self.start(*argv) as child:
            try:
                output, said = child.communicate(timeout=LONGEST_STEP)
            except subprocess.TimeoutExpired:
                raise Failed(f"{argv[0]} took over {LONGEST_STEP} s") from None
        if child.returncode != 0:
            raise Failed(f"{argv[0]} ended with {child.returncode}: {said.strip()[-500:]}")
        return output

    def seconds(self, *argv: str | Path) -> float:
        start = time.perf_counter()
        self.run(*argv)
        return time.perf_counter() - start


@contextmanager
def scratch_home(user: str = "nobody") -> Iterator[Home]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the folder is deleted.
    with tempfile.TemporaryDirectory(dir="/var/tmp", prefix="jail-bench-") as scratch:
        os.chmod(scratch, 0o755)
        home = Home(pwd.getpwnam(user), Path(scratch))
        home.project.mkdir(parents=True)
        home.hand_over()
        shutil.copy(os.environ["JAIL"], home.jail)
        yield home


def bind_mount(source: Path, target: str | Path, *options: str) -> None:
    """Only this benchmark sees it, since bench/run gives each a mount namespace."""
    subprocess.run(["mount", "--bind", *options, source, target], check=True)


@contextmanager
def mounted(source: Path, target: Path, *options: str) -> Iterator[None]:
    """A bind mount in the scratch folder, which must go before that folder is deleted."""
    bind_mount(source, target, *options)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", target], check=True)


def first_line(child: "subprocess.Popen[str]") -> str:
    """What a command prints once it is ready to be measured."""
    assert child.stdout and child.stderr
    line = child.stdout.readline()
    if not line:
        raise Failed(child.stderr.read().strip()[-500:])
    return line.strip()


@contextmanager
def tolerating(name: str) -> Iterator[None]:
    """Prints another sandbox's failure and goes on. A failure of jail ends the benchmark."""
    try:
        yield
    except Failed as failure:
        if name.startswith("jail"):
            raise
        print(f"{name} failed: {failure}", flush=True)


def take_turns(jobs: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, Figure]:
    """The median of each job. They take turns, in an order that rotates, so that a change in the
    machine's load falls on all. A job that fails once has no figure."""
    results: dict[str, list[float]] = {name: [] for name in jobs}
    names = list(jobs)
    for turn in range(rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            if len(results[name]) == turn:
                with tolerating(name):
                    results[name].append(jobs[name]())
    return {name: statistics.median(kept) if len(kept) == rounds else None
            for name, kept in results.items()}


def medians(jobs: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """As take_turns, where none may fail."""
    figures = take_turns(jobs, rounds)
    found = {name: figure for name, figure in figures.items() if figure is not None}
    if found != figures:
        raise Failed("a baseline is missing")
    return found


def shown(figure: Figure, layout: str) -> str:
    return "failed" if figure is None else layout.format(figure)


def ratio(figure: Figure, baseline: Figure) -> str:
    return "failed" if figure is None or baseline is None else f"{figure / baseline:.2f}×"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints a table as docs/performance.md has it."""
    def show(cells: Sequence[str]) -> None:
        print(f"| {' | '.join(cells)} |".replace("|  |", "| |"), flush=True)

    print()
    show(header)
    print("|---" * len(header) + "|")
    for row in rows:
        show(row)
