"""Real faults, on real processes: earlier results survive, and a rerun finishes the work."""

import ctypes
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from hashlib import sha256

import psutil
import pytest

import etmap
from etmap.errors import EtmapError
from etmap.export.folder import WORK_AREA
from etmap.processes import available_cores
from etmap.workflow.batch.workers import start_workers

WINDOWS = os.name == "nt"
WINE = WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")

# Loaded by every Python process that these tests start. It keeps them on the loopback
# interface, and stops one dead just before a chosen file operation, so that a signal can be
# aimed at that moment. Windows has no signal that stops a process, so there it waits for a file.
SITECUSTOMIZE = """
import os, signal, sys, time
from pathlib import Path

folder = Path(os.environ["TEST_FOLDER"])

def pause():
    if os.name == "posix":
        os.kill(os.getpid(), signal.SIGSTOP)
        return
    while not (folder / "resume").exists():
        time.sleep(0.02)
    if (folder / "ctrl-c").exists():
        os.kill(0, signal.CTRL_C_EVENT)  # to all in this console, as the keys send it
        time.sleep(2)

def watch(event, arguments):
    if event in ("socket.connect", "socket.bind") and isinstance(arguments[1], tuple):
        if arguments[1][0] not in ("127.0.0.1", "::1"):
            with open(folder / "strayed", "a") as log:
                print(event, arguments[1], file=log)
            raise OSError("not loopback")
    wanted, _, ending = os.environ.get("TEST_PAUSE", "").partition(" ")
    if event == wanted and str(arguments[0]).replace(os.sep, "/").endswith(ending):
        try:
            with open(folder / "paused", "x") as note:
                note.write(str(os.getpid()))
        except FileExistsError:
            return
        pause()

# A background job inherits an ignored Ctrl-C.
if os.name == "nt":
    import ctypes
    ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(watch)
"""
WRITING, SWAPPING = "open et0_05-0.vrt", "os.rename new/et0_05.tif"


class Workshop:
    """A folder with a job file, and the processes started in it."""

    def __init__(self, folder):
        self.folder, self.started = folder, []
        (folder / "sitecustomize.py").write_text(SITECUSTOMIZE)

    def plan(self, *outputs, power=2, more="rasters_only = true"):
        defaults = f'stations = "in.csv"\nregion = "PK"\nresolution = 0.1\npower = {power}\n{more}'
        tables = "".join(f'[[job]]\noutput = "{output}"\n' for output in outputs)
        (self.folder / "jobs.toml").write_text(f"[defaults]\n{defaults}\n{tables}")
        return self.folder / "jobs.toml"

    def start(self, *arguments, pause="", prefix=()):
        extra = {
            "PYTHONPATH": os.pathsep.join([str(self.folder), os.environ.get("PYTHONPATH", "")]),
            "TEST_FOLDER": str(self.folder),
            "TEST_PAUSE": pause,
        }
        process = subprocess.Popen(
            [*prefix, sys.executable, "-m", *arguments],
            cwd=self.folder,
            env=os.environ | extra,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A session or a console of its own keeps its Ctrl-C from pytest.
            start_new_session=True,
            creationflags=subprocess.CREATE_NO_WINDOW if WINDOWS else 0,
        )
        self.started.append(process)
        return process

    def paused(self):
        """The process that has stopped at its pause."""
        note = self.folder / "paused"
        wait_for(lambda: note.exists() and note.read_text())
        process = psutil.Process(int(note.read_text()))
        if not WINDOWS:
            wait_for(lambda: process.status() == psutil.STATUS_STOPPED)
        return process

    def resume(self):
        if WINDOWS:
            (self.folder / "resume").touch()
        else:
            self.paused().resume()

    def press_ctrl_c(self, process):
        """Interrupt a process and its workers, one of which is at its pause."""
        self.paused()
        if WINDOWS:
            (self.folder / "ctrl-c").touch()
        else:
            os.killpg(process.pid, signal.SIGINT)

    def results(self, output="out"):
        """Each file's digest, because pytest would take hours to show how the bytes differ."""
        paths = (path for path in (self.folder / output).iterdir() if not path.name.startswith("."))
        return {path.name: sha256(path.read_bytes()).hexdigest() for path in paths}


def kill_with_workers(process):
    if not WINDOWS:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        for worker in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        process.kill()


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


@pytest.fixture
def shop(tmp_path, given_et0):
    given_et0((67, 25, 6), (72, 34, 3), (70, 30, 5)).to_csv(tmp_path / "in.csv", index=False)
    workshop = Workshop(tmp_path)
    yield workshop
    (tmp_path / "resume").touch()
    for process in workshop.started:
        kill_with_workers(process)
        process.communicate()
    assert not (tmp_path / "strayed").exists(), (tmp_path / "strayed").read_text()


@pytest.fixture
def earlier(shop):
    """Results in `out`, and a job file that would now replace them."""
    etmap.run_batch(shop.plan("out"))
    shop.plan("out", power=3)
    return shop.results()


def assert_a_rerun_finishes(shop, earlier):
    assert etmap.run_batch(shop.folder / "jobs.toml").counts["done"] == 1
    assert {path.name for path in (shop.folder / "out").iterdir()} == set(earlier)
    assert shop.results()["et0_01.tif"] != earlier["et0_01.tif"]


def test_kill_while_writing(shop, earlier):
    process = shop.start("etmap", "batch", "jobs.toml", pause=WRITING)
    shop.paused().kill()
    process.wait()
    assert (shop.folder / "out" / WORK_AREA).exists()
    assert shop.results() == earlier
    assert_a_rerun_finishes(shop, earlier)


def test_kill_while_swapping_is_undone_by_the_next_run(shop, earlier, cli):
    process = shop.start("etmap", "batch", "jobs.toml", pause=SWAPPING)
    shop.paused().kill()
    process.wait()
    assert "run.json" not in shop.results()
    refused = cli("map", shop.folder / "in.csv", "--region", "PK", "-o", shop.folder / "out")
    assert "--overwrite" in refused.err
    assert shop.results() == earlier
    assert_a_rerun_finishes(shop, earlier)


@pytest.mark.parametrize("pause", [WRITING, SWAPPING])
def test_ctrl_c(shop, earlier, pause):
    process = shop.start("etmap", "batch", "jobs.toml", pause=pause)
    shop.press_ctrl_c(process)
    shop.resume()
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert not (shop.folder / "out" / WORK_AREA).exists()
    assert shop.results() == earlier
    assert_a_rerun_finishes(shop, earlier)


def test_two_runs_aimed_at_one_folder(shop, earlier):
    first = shop.start("etmap", "batch", "jobs.toml", pause=WRITING)
    shop.paused()
    (second,) = etmap.run_batch(shop.folder / "jobs.toml").jobs
    assert "another etmap run is writing here" in second.error
    assert shop.results() == earlier
    shop.resume()
    assert json.loads(first.communicate()[0])["done"] == 1
    assert etmap.run_batch(shop.folder / "jobs.toml").counts["skipped"] == 1


@pytest.mark.skipif(WINDOWS, reason="Windows lets files be written in a read-only folder")
def test_a_read_only_folder(shop, earlier, require):
    prefix = ()
    if os.geteuid() == 0:
        require(shutil.which("setpriv"), "root needs setpriv to give up writing anywhere")
        prefix = ("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override")
    (shop.folder / "out").chmod(0o555)
    process = shop.start("etmap", "batch", "jobs.toml", prefix=prefix)
    message = process.communicate()[1]
    assert process.returncode == 1
    assert "a folder you may write to" in message
    assert shop.results() == earlier
    (shop.folder / "out").chmod(0o755)
    assert_a_rerun_finishes(shop, earlier)


@pytest.fixture
def small_disk(shop):
    """`out` as a 16 MB file system of its own."""
    if sys.platform != "linux":
        pytest.skip("only Linux has tmpfs")
    disk = shop.folder / "out"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize(
    "pause",
    ["open et0_05-0.raw", "open et0_annual-0.vrt", "open et0_01-0.vrt", "open new/zones.csv"],
)
def test_a_disk_that_fills_midway(shop, small_disk, pause):
    etmap.run_batch(shop.plan("out"))
    earlier = shop.results()
    shop.plan("out", power=3, more="")
    process = shop.start("etmap", "batch", "jobs.toml", pause=pause)
    shop.paused()
    (small_disk / ".filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - 4096))
    shop.resume()
    message = process.communicate()[1]
    assert process.returncode == 1
    assert "cannot write the results" in message
    assert "Traceback" not in message
    assert shop.results() == earlier
    (small_disk / ".filler").unlink()
    shop.plan("out", power=3)
    assert_a_rerun_finishes(shop, earlier)


def test_a_disk_too_small_is_refused_before_the_work(shop, small_disk, cli):
    run = cli(
        "map", shop.folder / "in.csv", "--region", "PK", "-o", small_disk, "--resolution", 0.01
    )
    assert "MB are free" in run.err


def assert_same_as_one_process(shop, process, outputs, more):
    printed, messages = process.communicate(timeout=180)
    assert (process.returncode, json.loads(printed)["done"]) == (0, len(outputs)), messages
    etmap.run_batch(shop.plan("alone", more=more))
    for output in outputs:
        assert shop.results(output) == shop.results("alone")


def test_local_workers_survive_a_death_and_give_the_same_bytes(shop):
    more = 'rasters_only = true\ninterpolator = "kriging"'
    shop.plan("a", "b", "c", more=more)
    process = shop.start("etmap", "batch", "jobs.toml", "--workers", "2", pause=WRITING)
    worker = shop.paused()
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    assert worker in family[1:]
    assert not [socket for member in family for socket in member.net_connections("inet")]
    worker.kill()
    assert_same_as_one_process(shop, process, "abc", more)


@pytest.mark.parametrize("ending", ["ctrl-c", "kill"])
def test_workers_tidy_up_and_leave_with_their_parent(shop, earlier, ending):
    process = shop.start("etmap", "batch", "jobs.toml", "--workers", "2", pause=WRITING)
    shop.paused()
    if ending == "kill":
        process.kill()
    else:
        shop.press_ctrl_c(process)
    time.sleep(0.5)  # for the parent to take it in
    shop.resume()
    assert "Traceback" not in process.communicate(timeout=60)[1]  # it ends when the last has left
    assert not (shop.folder / "out" / WORK_AREA).exists()
    assert shop.results() == earlier


@pytest.mark.skipif(available_cores() == 1, reason="with one core, no second process draws")
@pytest.mark.parametrize("ending", ["error", "ctrl-c", "kill"])
def test_the_drawing_process_leaves_with_its_parent(shop, ending):
    (shop.folder / "in.csv").write_text("no,weather\n1,2\n")
    process = shop.start("etmap", "map", "in.csv", "--region", "PK", pause="open in.csv")
    family = shop.paused().children(recursive=True)
    assert family
    if ending == "kill":
        shop.paused().kill()
    elif ending == "ctrl-c":
        shop.press_ctrl_c(process)
        shop.resume()
    else:
        shop.resume()
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert (process.returncode == 130) == (ending == "ctrl-c")
    wait_for(lambda: all(has_ended(child) for child in family))


def test_a_process_that_is_still_loading_can_be_deaf_to_ctrl_c(shop):
    key = "signal.CTRL_C_EVENT" if WINDOWS else "signal.SIGINT"
    press = f"import os, signal, time; os.kill(0, {key}); time.sleep(0.5); print('alive')"
    (shop.folder / "parent.py").write_text(
        "import subprocess, sys\n"
        "from etmap.processes import deaf_to_ctrl_c\n"
        "with deaf_to_ctrl_c():\n"
        f"    subprocess.run([sys.executable, '-I', '-c', {press!r}])\n"
    )
    assert shop.start("parent").communicate(timeout=60) == ("alive\n", "")


def test_a_task_that_always_kills_its_worker_fails_alone():
    with start_workers(2, None) as pool:
        fatal, harmless = pool.submit(partial(os._exit, 1)), pool.submit(partial(abs, -4))
        with pytest.raises(EtmapError, match="died 3 times"):
            fatal.result()
        assert (harmless.result(), pool.submit(partial(abs, -5)).result()) == (4, 5)


def test_a_script_needs_no_main_guard_for_workers(shop):
    shop.plan("a", "b")
    script = "import etmap\nprint(etmap.run_batch('jobs.toml', workers=2).counts['done'])"
    (shop.folder / "unguarded.py").write_text(script)
    printed, messages = shop.start("unguarded").communicate(timeout=180)
    assert printed == "2\n", messages


@pytest.mark.skipif(WINE, reason="Dask waits for ever for the coarse clock that Windows has")
def test_a_real_cluster_survives_a_workers_death(shop):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shop.start("distributed.cli.dask_scheduler", *local, "--port", str(port))
    for _ in range(2):
        alone = ["--no-nanny", "--nthreads", "2"]
        shop.start("distributed.cli.dask_worker", address, *local, *alone, pause=WRITING)
    shop.plan("a", "b", "c")
    process = shop.start("etmap", "batch", "jobs.toml", "--scheduler", address)
    shop.paused().kill()
    assert_same_as_one_process(shop, process, "abc", "rasters_only = true")
