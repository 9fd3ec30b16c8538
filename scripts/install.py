"""The body of `scripts/setup`: the virtual environment, PostgreSQL, WordNet and Chromium."""

import argparse
import fcntl
import hashlib
import importlib.util
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
PIP = VENV / "bin" / "pip"
AXE = "axe-core@4"

# Debian's package makes and starts a system-wide cluster unless this setting says otherwise.
APT_POSTGRESQL = """
    settings=/etc/postgresql-common/createcluster.d
    trap 'rm -f $settings/netcopy.conf' EXIT
    trap 'exit 130' INT TERM
    mkdir -p $settings
    echo 'create_main_cluster = false' > $settings/netcopy.conf
    apt_install postgresql
"""
APT_PRELUDE = """
    export DEBIAN_FRONTEND=noninteractive
    apt_install() {
        apt-get update -qq || true
        apt-get install -qq -o DPkg::Lock::Timeout=300 --no-install-recommends "$@"
    }
"""
# For each package manager, the shell commands that install each thing.
RECIPES = {
    "apt-get": {
        "wget": APT_PRELUDE + "apt_install wget",
        "Python's venv module": APT_PRELUDE + f"apt_install python3.{sys.version_info.minor}-venv",
        "PostgreSQL": APT_PRELUDE + APT_POSTGRESQL,
        "WordNet": APT_PRELUDE + "apt_install wordnet-base",
        "Chromium": APT_PRELUDE + "apt_install chromium",
        "npm": APT_PRELUDE + "apt_install npm",
        "tesseract": APT_PRELUDE + "apt_install tesseract-ocr tesseract-ocr-eng",
        # These packages start services, which the tests do not need.
        "PgBouncer": APT_PRELUDE + "apt_install pgbouncer; systemctl disable --now pgbouncer || :",
        "nginx": APT_PRELUDE + "apt_install nginx-light; systemctl disable --now nginx || :",
    },
    "dnf": {
        "wget": "dnf install -y wget",
        "PostgreSQL": "dnf install -y postgresql-server postgresql-contrib",
        "WordNet": "dnf install -y wordnet",
        "Chromium": "dnf install -y chromium",
    },
    "pacman": {
        "PostgreSQL": "pacman -S --needed --noconfirm postgresql",
        "Chromium": "pacman -S --needed --noconfirm chromium",
    },
    "brew": {"PostgreSQL": "brew install postgresql@17", "WordNet": "brew install wordnet"},
}
WORDNET_FOLDERS = ("/usr/share", "/usr/local/share", "/opt/homebrew/share")
NLTK_FOLDERS = ("~/nltk_data", "/usr/share/nltk_data", "/usr/local/share/nltk_data")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/setup", description="Install what is missing.")
    parser.add_argument("--dev", action="store_true", help="also what the tests need")
    dev = parser.parse_args().dev
    # Several bots may start at once. Locking the folder works in a read-only checkout too.
    fcntl.flock(os.open(ROOT, os.O_RDONLY), fcntl.LOCK_EX)
    set_up_python(dev)
    set_up_postgresql(dev)
    set_up_wordnet()
    if dev and not (shutil.which("wget") or install("wget")):
        say("Warning: wget is not on PATH, so two of the tracker's tests will fail")
    if dev:
        set_up_seaweedfs()
        set_up_chromium()
        set_up_axe()
    if dev and not (shutil.which("tesseract") or install("tesseract")):
        say("Warning: tesseract is not on PATH, so the tests of OCR will fail")
    if dev and not (shutil.which("pgbouncer") or Path("/usr/sbin/pgbouncer").exists()):
        install("PgBouncer")
    if dev and not (shutil.which("nginx") or Path("/usr/sbin/nginx").exists()):
        install("nginx")


def set_up_python(dev: bool) -> None:
    inputs = [(ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    digest = hashlib.sha256(b"".join(inputs)).hexdigest().encode()
    stamp = VENV / "installed-for"
    if not PYTHON.exists() or has_moved():
        make_environment("--clear")
    elif not PIP.exists():
        make_environment()
    installed = stamp.read_bytes().split() if stamp.exists() else []
    if digest in installed and (b"dev" in installed or not dev):
        return
    dev = dev or b"dev" in installed
    say(f"Installing netcopy's Python packages in {VENV}")
    pip = (PYTHON, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    if not succeeds(*pip, "-c", "constraints.txt", "-e", ".[dev]" if dev else "."):
        sys.exit("pip could not install netcopy's packages; its messages above say why")
    stamp.write_bytes(digest + (b" dev\n" if dev else b"\n"))


def has_moved() -> bool:
    """An environment's commands name its Python by the full path."""
    return PIP.exists() and bytes(PYTHON.parent) not in PIP.read_bytes()


def make_environment(*options: str) -> None:
    if not importlib.util.find_spec("ensurepip"):
        install("Python's venv module")
    # This very process may be running from the environment that is about to be cleared.
    if not succeeds(Path(sys.executable).resolve(), "-I", "-m", "venv", *options, VENV):
        sys.exit(f"cannot make a virtual environment in {VENV}; the messages above say why")


def set_up_postgresql(dev: bool) -> None:
    if not dev and (os.getenv("NETCOPY_DATABASE_URL") or os.getenv("NETCOPY_DATABASE__URL")):
        return
    chosen = os.getenv("NETCOPY_DATABASE__PROGRAMS", "")
    if postgresql_problem(chosen) and not chosen:
        install("PostgreSQL")
    # netcopy.toml may yet name a server or its programs; if not, netcopy says what is missing.
    if dev and (problem := postgresql_problem(chosen)):
        sys.exit(problem)


def postgresql_problem(chosen: str) -> str:
    sys.path.insert(0, str(ROOT))
    # By path, as importing netcopy.db needs the packages of the virtual environment.
    programs = runpy.run_path(str(ROOT / "netcopy" / "db" / "programs.py"))
    try:
        programs["find_server"](chosen)
    except programs["NetcopyError"] as error:
        return str(error)
    return ""


def set_up_wordnet() -> None:
    given_up = VENV / "without-wordnet"
    if has_wordnet() or given_up.exists() or install("WordNet"):
        return
    say("Warning: going on without WordNet, which is optional (Debian's package: wordnet-base)")
    if os.access(VENV, os.W_OK):
        given_up.touch()


def has_wordnet() -> bool:
    nltk_data = [*filter(None, os.getenv("NLTK_DATA", "").split(os.pathsep)), *NLTK_FOLDERS]
    places = [Path(folder).expanduser() / "corpora" for folder in nltk_data]
    return any(any(place.glob("wordnet*")) for place in [*places, *map(Path, WORDNET_FOLDERS)])


def set_up_seaweedfs() -> None:
    """The S3-compatible server of the tests, which no system package has."""
    folder = VENV / "seaweedfs"
    if shutil.which("weed") or (folder / "bin" / "weed").exists():
        return
    if conda := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None):
        say(f"Installing SeaweedFS from conda-forge in {folder}")
        channel = ("--override-channels", "-c", "conda-forge")
        if not succeeds(conda, "create", "-qy", "-p", folder, *channel, "seaweedfs"):
            sys.exit("SeaweedFS could not be installed; the messages above say why")


def set_up_chromium() -> None:
    if not (shutil.which("chromium") or shutil.which("chromium-browser") or install("Chromium")):
        say("Warning: Chromium is not on PATH, so the browser tests will fail")


def set_up_axe() -> None:
    """The accessibility checker of the browser tests."""
    if (VENV / "node_modules" / "axe-core").exists():
        return
    options = ("--silent", "--no-save", "--ignore-scripts", "--no-audit", "--prefix", VENV)
    if not ((shutil.which("npm") or install("npm")) and succeeds("npm", "install", *options, AXE)):
        say("Warning: axe-core could not be installed with npm, so its tests will fail")


def install(what: str) -> bool:
    """Install from the system's packages, asking first on a terminal."""
    manager = next((name for name in RECIPES if shutil.which(name)), None)
    if not manager or what not in RECIPES[manager]:
        return False
    command = ["sh", "-ec", RECIPES[manager][what]]
    if os.geteuid() != 0 and manager != "brew":
        if not shutil.which("sudo"):
            say(f"{what} is missing, and installing it needs root or sudo")
            return False
        command = ["sudo", *([] if sys.stdin.isatty() else ["--non-interactive"]), *command]
    if sys.stdin.isatty() and not agrees(f"{what} is missing. Install it with {manager}?"):
        return False
    say(f"Installing {what} with {manager}")
    return succeeds(*command)


def agrees(question: str) -> bool:
    print(f"{question} [Y/n] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    return bool(answer) and answer.strip().lower() in ("", "y", "yes")


def succeeds(*command: Path | str) -> bool:
    return subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL).returncode == 0


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
