"""The layer check passes a sound little project, and names each kind of breach in it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / ".ci" / "layers.py"
SOUND = {
    "base/clock.h": "long pg_now(void);",
    "base/clock.c": "#include <time.h>\nlong pg_now(void) { return time(0); }",
    "base/text.c": "#include <string.h>\nlong pg_length(char *s) { return strlen(s); }",
    "job/form.c": 'const char *const pg_names[] = {"a", "b"};',
    "exec/device.c": "const int pg_limit = 3;",
    "net/frame.c": "long pg_length(char *);\nlong pg_size(char *s) { return pg_length(s); }",
    "dht/bucket.c": "const int pg_bucket_size = 20;",
    "sched/place.c": '#include "base/clock.h"\nint pg_place(void) { return 0; }',
    "ft/ledger.c": "const int pg_mirrors = 2;",
    "node/core/core.h": "int pg_step(void);",
    "node/core/core.c": '#include "node/core/core.h"\nint pg_step(void) { return 1; }',
    "node/host/host.h": "",
}
LIBRARIES = {
    "base": "pg_base",
    "job": "pg_job_form",
    "exec": "pg_exec_device",
    "net": "pg_net",
    "dht": "pg_dht",
    "sched": "pg_sched",
    "ft": "pg_ft",
    "node/core": "pg_core",
}


def add(root, name, text):
    """Write a source file and, if it is C, compile it into its folder's library."""
    source, built = root / "src", root / "build" / "src"
    file = source / name
    for folder in (file.parent, built):
        folder.mkdir(parents=True, exist_ok=True)
    file.write_text(text + "\n")
    if file.suffix == ".c":
        compiled, library = built / f"{file.name}.o", LIBRARIES[name.rpartition("/")[0]]
        subprocess.run(["cc", "-fPIC", "-I", source, "-c", file, "-o", compiled], check=True)
        subprocess.run(["ar", "rcS", built / f"lib{library}.a", compiled], check=True)


def check(root):
    command = [sys.executable, CHECK, root / "src", root / "build"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    root = tmp_path_factory.mktemp("sound")
    for name, text in SOUND.items():
        add(root, name, text)
    return root


@pytest.fixture
def project(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "project")


def test_a_sound_project_passes(project):
    result = check(project)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("sched/x.h", '#include "node/core/core.h"', "node/core/ comes after sched/"),
        ("node/core/x.h", " # include <node/host/host.h>", "node/host/ comes after node/core/"),
        ("base/x.h", '#include "../node/core/core.h"', "by a relative path"),
        ("misc/x.h", "", "misc/x.h is in no known folder"),
        ("net/x.c", '#include <unistd.h>\nlong f(void) { return write(1, "", 0); }', "uses write"),
        ("node/core/x.c", "#include <time.h>\nlong f(void) { return clock(); }", "uses clock"),
        ("sched/x.c", "#include <stdlib.h>\nint f(void) { return rand(); }", "uses rand"),
        ("net/x.c", "int crypto_box_keypair();\nint f() { return crypto_box_keypair(); }", "box"),
        ("job/x.c", "long pg_now();\nlong f() { return pg_now(); }", "clock.c.o uses time"),
        ("exec/x.c", "int pg_count = 1;", "mutable global pg_count"),
        ("exec/x.c", 'const char *pg_name = "a";', "mutable global pg_name"),
        ("sched/x.c", "int f(void) { static int calls; return calls++; }", "mutable global"),
        ("net/x.c", "_Thread_local int pg_last;", "mutable global pg_last"),
    ],
)
def test_a_breach_is_named(project, name, text, fault):
    add(project, name, text)
    result = check(project)
    assert result.returncode == 1
    assert fault in result.stderr


def test_a_library_that_was_not_built_does_not_pass(project):
    (project / "build" / "src" / "libpg_sched.a").unlink()
    result = check(project)
    assert result.returncode == 1
    assert "libpg_sched.a has not been built" in result.stderr
