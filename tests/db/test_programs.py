import pytest

from netcopy.db import programs
from netcopy.errors import NetcopyError


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Makes folders of programs that only tell their version, in a world that has no others."""
    monkeypatch.setenv("PATH", str(tmp_path / "on-path"))
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.setattr(programs, "_USUAL_PLACES", (f"{tmp_path}/usual/*/bin",))

    def install(place, version):
        folder = tmp_path / place
        folder.mkdir(parents=True)
        for name in ("initdb", "postgres", "psql"):
            (folder / name).write_text(f"#!/bin/sh\necho '{name} (PostgreSQL) {version}'\n")
            (folder / name).chmod(0o755)
        return folder

    return install


def test_the_newest_is_chosen_unless_a_cluster_needs_its_own_version(installed):
    folders = {
        version: installed(f"usual/{version}/bin", f"{version}.2") for version in (9, 15, 17)
    }
    assert programs.find_server("") == folders[17]
    assert programs.find_server("", 15) == folders[15]


def test_the_setting_comes_before_path_and_path_before_the_usual_places(installed):
    installed("usual/18/bin", "18.1")
    on_path = installed("on-path", "16beta1")
    chosen = installed("chosen/bin", "15.0")
    assert programs.find_server("") == on_path
    assert programs.find_server(str(chosen)) == chosen
    assert programs.find_psql(str(chosen.parent)) == chosen / "psql"


def test_a_server_that_is_too_old_is_named_with_the_remedy(installed):
    folder = installed("on-path", "14.9")
    with pytest.raises(NetcopyError, match=rf"15 or newer.*found 14 in {folder}.*install one"):
        programs.find_server("")


def test_a_wrong_setting_is_not_passed_over(installed, tmp_path):
    installed("on-path", "17.0")
    with pytest.raises(NetcopyError, match=r"which database\.programs names"):
        programs.find_server(str(tmp_path / "typo"))


def test_a_missing_psql_names_its_package(installed):
    with pytest.raises(NetcopyError, match="postgresql-client"):
        programs.find_psql("")
