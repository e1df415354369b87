"""The step of action.yml: gets jail, runs the script in it, and reports to the runner."""

import html
import json
import os
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

# What is written to these changes later steps, which run outside the jail.
COMMAND_FILES = ["GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STATE",
                 "GITHUB_STEP_SUMMARY"]
MOST_IN_SUMMARY = 200
MOST_ANNOTATIONS = 10
PATHS_IN_A_CALL = 400  # So that 4,096 bytes each fit on a command line.


def find_jail(temporary: Path) -> Path:
    """A binary that is built here is copied, since with `uses: ./` the command can write the
    folder that it was built in."""
    if given := os.environ.get("INPUT_BINARY"):
        return Path(shutil.which(given) or given).resolve()
    copy = temporary / "jail-binary" / "jail"
    if not copy.exists():
        source = Path(os.environ["GITHUB_ACTION_PATH"])
        subprocess.run([source / "scripts/jail", "--version"], check=True)
        copy.parent.mkdir(exist_ok=True)
        shutil.copy(source / "build/jail", copy)
    return copy


def lift_restriction(jail: Path) -> None:
    """GitHub's Ubuntu runners let a program use user namespaces only if it has a profile."""
    doctor = subprocess.run([jail, "doctor", "--json"], stdout=subprocess.PIPE)
    if any(check["cause"] == "apparmor" for check in json.loads(doctor.stdout)["checks"]):
        profile = subprocess.check_output([jail, "doctor", "--apparmor-profile"])
        subprocess.run(["sudo", "apparmor_parser", "--replace"], input=profile, check=True)


def jailed_git(jail: Path, level: list[str], words: list[str], text: bytes = b"",
               folder: str = ".") -> bytes:
    """Git runs in a jail too, since the command may have configured it."""
    return subprocess.run([jail, "-q", *level, "-p", "lockdown", "--", "git", *words],
                          input=text, capture_output=True, cwd=folder).stdout


def collect_changes(jail: Path, level: list[str], root: str, session: str,
                    patch: Path) -> list[str]:
    """Writes the patch of what the run changed, committed or not, and returns the summary's lines.
    Guarded paths stay out of it, as whoever applies it would run them, and so do ignored files."""
    listing = subprocess.run([jail, "changes", session, "--json"], capture_output=True, cwd=root)
    record = json.loads(listing.stdout or "{}")
    rows = [row for row in record.get("changes", []) if not row["folder"] and row["in"] != "held"]
    refs = [entry["name"] for entry in record.get("git", []) if entry["kind"] == "ref"]
    refs += [row["path"][len(".git/"):] for row in rows if row["path"].startswith(".git/refs/")]
    rows = [row for row in rows if not {"", "~", ".git"} & set(row["path"].split("/")[:1])]
    names = b"".join(row["path"].encode() + b"\0" for row in rows)
    ignored = set(jailed_git(jail, level, ["check-ignore", "-z", "--stdin"], names, root)
                  .split(b"\0"))
    rows = [row for row in rows if row["path"].encode() not in ignored]
    paths = [row["path"] for row in rows if not row["guarded"]]
    if any("\N{REPLACEMENT CHARACTER}" in path for path in paths):
        raise ValueError("there is no patch, because the name of a changed file is not UTF-8")
    with open(patch, "wb") as file:
        for start in range(0, len(paths), PATHS_IN_A_CALL):
            subprocess.run([jail, "changes", session, "--patch", "--",
                            *paths[start:start + PATHS_IN_A_CALL]],
                           stdout=file, cwd=root, check=True)
    return [f"{row['change']} {row['path']}" + (" (guarded: not in the patch)" * row["guarded"])
            for row in rows] + [f"moved {ref}" for ref in refs]


def run_muted(argv: list[str | Path]) -> int:
    """The runner ignores workflow commands between the two marks. The command's output goes
    through a pipe, so that it can neither read the mark nor print after the second one."""
    mark = secrets.token_hex(32)
    print(f"::stop-commands::{mark}", flush=True)
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as child:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda caught, _: child.send_signal(caught))
        assert child.stdout
        while chunk := os.read(child.stdout.fileno(), 65536):
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
    print(f"\n::{mark}::", flush=True)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def annotate(level: str, text: str) -> None:
    print(f"::{level} title=jail::{printable(text).replace('%', '%25')}")


def section(title: str, entries: list[str]) -> str:
    """Markdown is not interpreted in a <pre> block."""
    lines = [html.escape(printable(entry)) for entry in entries[:MOST_IN_SUMMARY]]
    if len(entries) > MOST_IN_SUMMARY:
        lines.append(f"and {len(entries) - MOST_IN_SUMMARY} more")
    return f"\n**{title}**\n\n<pre>\n" + "\n".join(lines) + "\n</pre>\n" if entries else ""


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def publish(code: int, report: dict[str, Any], changes: list[str]) -> None:
    hosts, held = report.get("denied_hosts", []), report.get("held_paths", [])
    limits = [report["limit_hit"]] if report.get("limit_hit") else []
    warnings = [f"held the change to {path}" for path in held] + [f"refused {h}" for h in hosts]
    for warning in warnings[:MOST_ANNOTATIONS]:
        annotate("warning", warning)
    for limit in limits:
        annotate("error", f"the step reached the limit {limit}")
    if changes:
        annotate("notice", f"changes: {len(changes)}; the summary lists them")
    append("GITHUB_STEP_SUMMARY",
           f"### jail: exit status {code}\n" + section("Limit reached", limits)
           + section("Refused hosts", hosts) + section("Changes held back", held)
           + section("Changes", changes))


def main() -> int:
    script = os.environ.get("INPUT_RUN", "")
    if not script.strip():
        raise ValueError("the input `run` is empty")
    options = shlex.split(os.environ.get("INPUT_OPTIONS", ""))
    temporary = Path(os.environ["RUNNER_TEMP"])
    jail = find_jail(temporary)
    if isolation := os.environ.get("INPUT_ISOLATION"):
        options.append(f"--isolation={isolation}")
    is_weak = "--isolation landlock" in " ".join(options).replace("=", " ")
    level = ["--isolation=landlock"] if is_weak else []
    if not is_weak:
        lift_restriction(jail)

    folder = Path(tempfile.mkdtemp(prefix="jail-", dir=temporary))
    report = folder / "report.json"
    # These stay out of reach even if the options grant the runner's temporary folder.
    hidden = {folder, temporary / "jail-binary"}
    hidden |= {Path(os.environ[name]).parent for name in COMMAND_FILES if name in os.environ}
    ours = [f"--hide={path}" for path in sorted(hidden) if path.exists()] + [f"--report={report}"]

    root = os.fsdecode(jailed_git(jail, level, ["rev-parse", "--show-toplevel"])[:-1]) or "."
    code = run_muted([jail, "run", "--snapshot", *ours, *options, "--",
                      "bash", "-eo", "pipefail", "-c", script])
    append("GITHUB_OUTPUT", f"exit-code={code}\nreport={report}\n")
    summary = json.loads(report.read_text() or "{}") if report.exists() else {}
    patch = folder / "changes.patch"
    changes = collect_changes(jail, level, root, summary["session"], patch) if summary else []
    if changes and patch.stat().st_size:
        append("GITHUB_OUTPUT", f"patch={patch}\n")
    publish(code, summary, changes)
    return code


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        annotate("error", str(error))
        sys.exit(125)
