"""Compiled programs, handed from node to node, so that the tests compile each one about once.

A cache's file is named after all that shapes it (source, options, device, driver and its variables)
except peergrid's own code. So the files are kept beside the executable that made them, where every
test file finds them, and are used only until it is built again."""

import os
import shutil
from contextlib import suppress

SUFFIX = ".program"


def names_in(folder):
    with suppress(FileNotFoundError):
        return {name for name in os.listdir(folder) if name.endswith(SUFFIX)}
    return set()


def copy_missing(source, target):
    """Other tests are running too, so a file appears whole or not at all."""
    for name in names_in(source) - names_in(target):
        draft = target / f"draft-{os.getpid()}"
        with suppress(FileNotFoundError):  # its node has just removed it
            shutil.copy(source / name, draft)
            draft.rename(target / name)


class Programs:
    def __init__(self, executable, folder):
        """`folder` is new, and on the homes' file system so that they can have links to it."""
        builds = executable.with_name("test-programs")
        self.kept = builds / str(executable.stat().st_mtime_ns)
        self.kept.mkdir(parents=True, exist_ok=True)
        for earlier in set(builds.iterdir()) - {self.kept}:
            shutil.rmtree(earlier, ignore_errors=True)
        self.folder = folder
        folder.mkdir()

    def collect(self, homes):
        for home in homes:
            for cache in home.glob("cache/*"):
                copy_missing(cache, self.kept)

    def seed(self, home, caches):
        copy_missing(self.kept, self.folder)
        (home / "cache").mkdir(mode=0o700, exist_ok=True)
        for cache in (home / "cache" / name for name in caches):
            cache.mkdir(mode=0o700, exist_ok=True)
            for name in names_in(self.folder) - names_in(cache):
                with suppress(FileExistsError):  # its node has just compiled it
                    os.link(self.folder / name, cache / name)
