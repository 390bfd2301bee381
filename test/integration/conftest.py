import pytest

pytest.register_assert_rewrite("support")

SKIPPED_IN_MESON = 77


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_sessionfinish(session):
    """A module that ran nothing shows as skipped, not as passed."""
    results = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if results.get("skipped") and not any(map(results.get, ["passed", "failed", "error"])):
        session.exitstatus = SKIPPED_IN_MESON
