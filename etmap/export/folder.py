"""Replacing results safely. `check_replaceable` is the rule of what may be replaced.

Everything is written aside, and then moved into place. A folder's work area holds `new/`, being
written, and during the swap `old/` and a journal. A run that finds a journal puts the old files
back before it does anything else.
"""

import errno
import filecmp
import json
import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from etmap.errors import Finding, OutputError, announce, some_of
from etmap.messages import option
from etmap.settings.base import Writing

WORK_AREA = ".etmap-work"
LOCK_FILE = ".etmap-lock"
RUN_RECORD = "run.json"
_SAVED_BY_VIEWING = (".aux.xml", ".ovr", ".gpkg", "-wal", "-shm")
_LONGEST_WINDOWS_PATH = 247  # of a folder, unless long paths are switched on

# Given the folder once it is locked, the earlier files that go; it raises to refuse the run.
Replaceable = Callable[[Path], Collection[str]]


def check_replaceable(
    folder: Path,
    names: Collection[str],
    *,
    results: Collection[str],
    inputs: Collection[object],
    overwrite: bool,
    renewable: Collection[str] = (),
) -> list[str]:
    """Stop unless whatever is in the way of new files may be replaced.

    Every command follows this rule. A file is replaced only if it is no input of this run, if it
    is an earlier result, and if the user has asked for that.

    Parameters
    ----------
    folder : Path
        Where the new files go.
    names : collection of str
        The files that the run may write.
    results : collection of str
        The files in the folder that are known to be earlier results.
    inputs : collection
        What the run reads. Anything but a path is passed over.
    overwrite : bool
        Whether the user has asked for earlier results to be replaced.
    renewable : collection of str
        The results that may be replaced without asking, as a batch does with unedited ones.

    Returns
    -------
    list of str
        Those of `names` that are there, and will be replaced.
    """
    taken = [name for name in names if os.path.lexists(folder / name)]
    for name in taken:
        if is_among(folder / name, inputs):
            raise OutputError(f"{folder / name} is an input of this run. Choose another output.")
    refuse_foreign(folder, [name for name in taken if name not in results])
    refuse_existing(folder, [name for name in taken if name not in renewable], overwrite=overwrite)
    return taken


def refuse_existing(folder: Path, names: Collection[str], *, overwrite: bool) -> None:
    """Stop unless the names are free or may be replaced."""
    taken = [name for name in names if (folder / name).exists()]
    if taken and not overwrite:
        raise OutputError(
            f"{folder} already holds {some_of(taken, 3)}. "
            f"Pass {option('overwrite', True)} to replace earlier results, or choose "
            "another output."
        )


def refuse_foreign(folder: Path, names: Collection[str]) -> None:
    """Stop at files that are in the way and are not etmap's."""
    if names:
        raise OutputError(
            f"{folder} already holds {some_of(names)}, which etmap has no record of writing, so "
            f"even {option('overwrite', True)} leaves it. Move it away, or choose another output."
        )


def is_among(path: Path, inputs: Collection[object]) -> bool:
    """Whether a file is one of `inputs`, under any spelling or link."""
    files = (Path(source) for source in inputs if isinstance(source, str | os.PathLike))
    return path.exists() and any(file.exists() and path.samefile(file) for file in files)


@contextmanager
def staged_file(path: Path, *, overwrite: bool, inputs: Collection[object]) -> Iterator[Path]:
    """Give a temporary path that becomes `path` if the block succeeds. It is none of `inputs`.

    A link is followed, and a pipe or a device is written to and not replaced.
    """
    with _explained(path):
        if path.is_dir():
            raise OutputError(f"{path} is a folder. Give a file name.")
        if _is_stream(path):
            with TemporaryDirectory() as scratch:
                yield Path(scratch, path.name)
                with Path(scratch, path.name).open("rb") as source, path.open("ab") as stream:
                    shutil.copyfileobj(source, stream)
            return
        names = [path.name]  # by naming it as the output, the user says that it is a result
        check_replaceable(path.parent, names, results=names, inputs=inputs, overwrite=overwrite)
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        # Not tempfile's: on Windows, what leaves its private folder stays unreadable to others.
        work = target.parent / f"{WORK_AREA}-{os.urandom(6).hex()}"
        work.mkdir()
        try:
            yield work / path.name
            _finish(work / path.name, target)
            (work / path.name).replace(target)
        finally:
            _clear(work)


def staged_folder(
    folder: Path, *, overwrite: bool, names: Collection[str], inputs: Collection[object]
) -> AbstractContextManager[Path]:
    """`replacing` for a command that keeps no `run.json`, and that may write `names`.

    An earlier run leaves most of those files. If there are only a few, they are the user's.
    """

    def replaceable(locked: Path) -> Collection[str]:
        present = [name for name in names if (locked / name).is_file()]
        results = present if len(present) > len(names) / 2 else []
        return check_replaceable(locked, names, results=results, inputs=inputs, overwrite=overwrite)

    return replacing(folder, replaceable)


def staged_results(
    settings: Writing, names: Collection[str], inputs: Collection[object]
) -> AbstractContextManager[Path | None]:
    """`staged_folder` for a command's output, or None if it is to write nothing."""
    if settings.output is None:
        return nullcontext()
    return staged_folder(settings.output, overwrite=settings.overwrite, names=names, inputs=inputs)


@contextmanager
def replacing(folder: Path, replaceable: Replaceable) -> Iterator[Path]:
    """Lock a folder, and give an empty one whose files move into it if the block succeeds."""
    work = folder / WORK_AREA
    with _explained(folder), _locked(folder):
        _roll_back(folder)
        earlier = replaceable(folder)
        saved_at = _saved_at(folder, earlier)
        try:
            (work / "new").mkdir(parents=True)
            yield work / "new"
            for name, _ in sorted(_saved_at(folder, earlier) - saved_at):  # during the run
                keep_copy(folder / name)
            _swap(folder, earlier)
        finally:
            _roll_back(folder)


def _saved_at(folder: Path, names: Collection[str]) -> set[tuple[str, int]]:
    """When each file was last saved. QGIS saves its sidecars whenever it shows a layer."""
    paths = (folder / name for name in names if not name.endswith(_SAVED_BY_VIEWING))
    return {(path.name, path.stat().st_mtime_ns) for path in paths if path.is_file()}


def keep_copy(edited: Path) -> None:
    """Copy a result that the user has edited, before it is replaced."""
    for copy in other_names(edited, "edited"):
        if not os.path.lexists(copy) or filecmp.cmp(edited, copy, shallow=False):
            break
    shutil.copyfile(edited, copy)
    message = f"{edited.name} was changed after etmap wrote it, and is kept as {copy.name}."
    announce([Finding("edit-kept", message)])


def other_names(path: Path, word: str) -> Iterator[Path]:
    """`water_new.xlsx`, `water_new2.xlsx` and so on."""
    yield path.with_stem(f"{path.stem}_{word}")
    for number in count(2):
        yield path.with_stem(f"{path.stem}_{word}{number}")


def staged(folder: Path) -> list[Path]:
    """A folder's files in order, less the `._` twins that macOS keeps for them on a USB drive."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith("._"))


def _is_stream(path: Path) -> bool:
    # /dev/stdout looks like a plain file when the shell has sent it to one.
    is_descriptor = path.as_posix().startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return is_descriptor or (path.exists() and not path.is_file())


def _swap(folder: Path, earlier: Collection[str]) -> None:
    new, old = folder / WORK_AREA / "new", folder / WORK_AREA / "old"
    # The run record leaves first and arrives last, so it never vouches for a mixed folder.
    arriving = sorted((path.name for path in staged(new)), key=lambda name: name == RUN_RECORD)
    # Something may have taken one of the names while the run worked.
    refuse_foreign(folder, [x for x in arriving if x not in earlier and (folder / x).exists()])
    for name in arriving:
        _finish(new / name, folder / name)
    old.mkdir()
    journal = folder / WORK_AREA / "journal"
    journal.with_suffix(".part").write_text(json.dumps(arriving), encoding="utf-8")
    journal.with_suffix(".part").replace(journal)
    for name in sorted(earlier, key=lambda name: name != RUN_RECORD):
        if (folder / name).is_file():
            (folder / name).replace(old / name)
    for name in arriving:
        (new / name).replace(folder / name)
    journal.unlink()


def _roll_back(folder: Path) -> None:
    """Undo an unfinished swap, if there is one, and clear the work area."""
    work = folder / WORK_AREA
    journal = work / "journal"
    if journal.exists():
        for name in json.loads(journal.read_text(encoding="utf-8")):
            if not (work / "new" / name).exists():
                (folder / name).replace(work / "new" / name)
        for path in sorted(staged(work / "old"), key=lambda path: path.name == RUN_RECORD):
            path.replace(folder / path.name)
        journal.unlink()
    _clear(work)


def _clear(work: Path) -> None:
    """Delete a work area. Windows would keep a read-only file there, in the next run's way."""
    if os.name == "nt":
        for path in work.rglob("*"):
            with suppress(OSError):
                path.chmod(stat.S_IWRITE)
    shutil.rmtree(work, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Hold the folder against other runs. The system frees the lock if this process dies."""
    created = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK_FILE, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise OutputError(
            f"{folder}: another etmap run is writing here. Wait for it, or choose another output."
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / LOCK_FILE).unlink()
        lock.release()
        if created:
            with suppress(OSError):
                folder.rmdir()  # only succeeds if a failed run left it empty


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno == errno.ENOSPC:
            remedy = "Free some disk space and run again."
        elif error.errno == errno.EACCES:
            remedy = "Close the files in QGIS or Excel, or choose a folder you may write to."
        elif _is_too_long(error):
            remedy = "The path is too long for this system. Choose a shorter one."
        else:
            remedy = "Check the folder and its free space, or choose another."
        raise OutputError(
            f"{target}: cannot write the results ({error.strerror or error}). "
            f"Earlier results are unchanged. {remedy}"
        ) from error


def _is_too_long(error: OSError) -> bool:
    """Whether a path's length is the cause. Windows reports that as a missing file."""
    if os.name == "nt" and error.errno in (errno.ENOENT, errno.EINVAL):
        return len(str(Path(str(error.filename)).absolute())) > _LONGEST_WINDOWS_PATH
    return error.errno == errno.ENAMETOOLONG


def _finish(new: Path, replaced: Path) -> None:
    """Give a file the permissions of the one that it replaces, and get it onto the disk.

    Otherwise a power cut could leave it named but empty.
    """
    with new.open("rb+") as file:
        os.fsync(file.fileno())
    if not replaced.is_file():
        return
    if os.name == "posix":
        earlier = replaced.stat()
        with suppress(OSError):  # only a member of a group may choose it
            os.chown(new, -1, earlier.st_gid)
        with suppress(OSError):  # only root may choose the owner
            os.chown(new, earlier.st_uid, -1)
    with suppress(OSError):  # a USB drive has no permissions
        shutil.copymode(replaced, new)
