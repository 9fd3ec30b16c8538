from netcopy.disk import publish, staged_file


def test_a_killed_writers_file_is_removed_and_a_live_ones_is_not(tmp_path):
    (tmp_path / ".netcopy-0badf00d.partial").write_text("half a backup")
    (tmp_path / ".netcopy-00000000.partial").touch()
    with staged_file(tmp_path) as slow:
        with staged_file(tmp_path) as quick:
            publish(quick, tmp_path / "quick")
        publish(slow, tmp_path / "slow")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["quick", "slow"]
