"""Skips follow the rule of the C tests: ctest lists them, and under CI they fail."""

import os

import pytest

EXIT_SKIPPED = 77

pytest.register_assert_rewrite("harness")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", [])
    required = "CI" in os.environ
    for report in skipped:
        reason = report.longrepr[2].removeprefix("Skipped: ")
        verdict = "cannot skip under CI" if required else "skipped"
        reporter.write(f"\n{verdict}: {report.nodeid}: {reason}")
    if skipped and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED if required else EXIT_SKIPPED
