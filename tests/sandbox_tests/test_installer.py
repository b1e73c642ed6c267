import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from toolchain.tool import InstallError, Tool, run


def test_concurrent_installs_fill_the_folder_once(tmp_path):
    fills = []

    def fill(folder):
        time.sleep(0.2)
        fills.append(folder)

    tool = Tool("slow", ["1.0"], fill, parent=tmp_path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Tool.install, [tool] * 4))

    assert fills == [tool.folder]


def test_a_failed_install_shows_its_output_and_the_next_starts_afresh(tmp_path):
    def fail(folder):
        run("sh", "-c", "touch half-done; printf 'no %s' route >&2; exit 1", cwd=folder)

    with pytest.raises(InstallError, match="no route"):
        Tool("flaky", ["1.0"], fail, parent=tmp_path).install()
    again = Tool("flaky", ["1.0"], lambda folder: (folder / "done").touch(), parent=tmp_path)
    again.install()

    assert [path.name for path in again.folder.glob("*done")] == ["done"]


def test_a_changed_pin_moves_the_tool_and_those_that_need_it(tmp_path):
    lock_file = tmp_path / "requirements.txt"

    def dependent_folder(version):
        lock_file.write_text(version)
        return Tool("dependent", [], print, needs=[Tool("base", [lock_file], print)]).folder

    assert dependent_folder("1.0") == dependent_folder("1.0") != dependent_folder("2.0")
