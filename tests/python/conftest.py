"""Reports skips as the C++ tests do, for scripts/check-skips."""


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.stats.get("skipped", []):
        case = report.nodeid.rpartition("/")[2]
        terminalreporter.write_line(f"skipped: python: {case}: {report.longrepr[2].removeprefix('Skipped: ')}")
