import os
import shutil
import signal
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest

from fragindex import FragindexError, Index
from fragindex.indexing import update
from fragindex.store import database
from tests.store.made import built, hits, names, protein, segments, snapshot, start, tables, write

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")
POINTS = 10

# Runs `fragindex index` with a file a share, and stops to be signalled once its workers have done some.
PAUSED = """
import signal, sys
from fragindex.cli import main
from fragindex.indexing import update
from fragindex.store import writer
from multiprocessing import active_children

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
update.BATCH_BYTES, add = 1, writer.Writer.add

def pausing(self, batch):
    add(self, batch)
    if batch.files[0]["source"].endswith(sys.argv[1]):
        self.commit()
        print(*(child.pid for child in active_children()), flush=True)
        sys.stdin.readline()

writer.Writer.add = pausing
sys.exit(main.run(sys.argv[2:]))
"""

# No file can grow past the limit, which is how a full disk looks to each write.
CRAMPED = """
import resource, sys
from fragindex.cli import main
from fragindex.indexing.encoding import Job, encode_jobs
from fragindex.models.loading import model_folder
from fragindex.readers.sources import walk

encode_jobs(model_folder("context"), "", 0, [Job(item, "") for item in walk(sys.argv[1:2])])
for limit, index in zip(sys.argv[2::2], sys.argv[3::2]):
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(limit), resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    print(main.run(["index", index, sys.argv[1], "--threads", "1"]))
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return snapshot(tmp_path_factory.mktemp("interrupted") / "files", range(10, 34))


@pytest.fixture(scope="module")
def unbroken(files):
    return built(files.parent / "unbroken.idx", files)


def assert_resumes(path, files, unbroken):
    assert Index(path).check() == []
    assert tables(index := built(path, files)) == tables(unbroken)
    assert hits(index) == hits(unbroken)


def paused(path, files, after):
    process = start("-c", PAUSED, after, "index", path, files, "--threads", 2, start_new_session=True)
    workers = [int(pid) for pid in process.stdout.readline().split()]
    assert len(workers) == 2
    return process, workers


@pytest.mark.parametrize("updating", [False, True])
def test_a_run_that_is_killed_anywhere_resumes_to_the_same_index(tmp_path, updating):
    files, labels = snapshot(tmp_path / "files", range(6)), tmp_path / "labels.tsv"
    labels.write_text("p0_A\tx\np4_A\tx\np2_A\ty\n")
    paths = [tmp_path / f"{n}.idx" for n in range(POINTS + 1)]
    if updating:
        built(tmp_path / "old.idx", files)
        for path in paths:
            shutil.copytree(tmp_path / "old.idx", path)
        write(files / "p0.pdb", protein(20, "cytochrome"), protein(21, chain="B"))
        write(files / "sub" / "p2.pdb", protein(22, "capsid"))
        (files / "p1.pdb").unlink()
        snapshot(files, [6, 7])
    output, messages = start(Path(__file__).with_name("killed.py"), files, labels, *paths).communicate()
    assert output.split() == ["0"] + [str(-signal.SIGKILL)] * POINTS, messages
    unbroken, sizes = Index(paths[0]), set()
    expected = tables(unbroken), hits(unbroken)
    for index in map(Index, paths[1:]):
        if index.layout.catalogue.exists():
            assert index.check() == []
            assert len(list(index.chains())) == len(index)
            sizes.add(len(index))
        index.add(files, labels=labels, prune=True, threads=1)
        assert (tables(index), hits(index)) == expected
        assert len(segments(index)) == len(index.snapshot().segments)
        assert not index.layout.drafts.exists()
    assert len(sizes) > 1


def test_ctrl_c_ends_quietly_even_while_workers_start(tmp_path, files, unbroken):
    process, _ = paused(tmp_path / "i.idx", files, "p10.pdb")
    os.killpg(process.pid, signal.SIGINT)
    process.wait(60)
    assert (process.returncode, process.communicate(timeout=60)[1]) == (130, "")
    assert names(Index(tmp_path / "i.idx")) == ["p10_A"]
    assert_resumes(tmp_path / "i.idx", files, unbroken)


def test_ctrl_c_within_duckdb_is_a_keyboard_interrupt():
    with pytest.raises(KeyboardInterrupt), database.explained("index"):
        raise RuntimeError("Query interrupted")


def test_a_dead_worker_is_one_line_and_the_same_command_carries_on(tmp_path, files, unbroken):
    process, workers = paused(tmp_path / "i.idx", files, "p10.pdb")
    os.kill(workers[0], signal.SIGKILL)
    _, message = process.communicate("\n", timeout=120)
    assert (process.returncode, message.count("\n")) == (1, 1), message
    assert "A worker died" in message
    assert_resumes(tmp_path / "i.idx", files, unbroken)


def test_what_was_done_before_a_worker_died_is_kept(tmp_path, files, monkeypatch):
    class Dying(ThreadPoolExecutor):
        def submit(self, work, jobs):
            if jobs[0].item.file_name == "p20.pdb":
                raise BrokenExecutor
            return super().submit(work, jobs)

    monkeypatch.setattr(update, "BATCH_BYTES", 1)
    with Dying(1) as executor, pytest.raises(FragindexError, match="A worker died"):
        built(tmp_path / "i.idx", files, executor=executor)
    assert names(Index(tmp_path / "i.idx"))[:3] == ["p10_A", "p11_A", "p12_A"]


def test_a_second_writer_is_refused_and_workers_end_with_a_killed_parent(tmp_path, files, unbroken, cli):
    process, _ = paused(tmp_path / "i.idx", files, "p12.pdb")
    status, _, message = cli("remove", tmp_path / "i.idx", "p10_A")
    process.kill()
    process.communicate(timeout=20)  # the workers share its pipes, which close only when all have ended
    assert (status, message.count("\n")) == (1, 1)
    assert "another command is changing this index" in message
    assert_resumes(tmp_path / "i.idx", files, unbroken)


def test_a_full_disk_is_one_line_and_loses_nothing(tmp_path, files, unbroken):
    (old := built(tmp_path / "old.idx", files)).remove(where="name > 'p10_A'")
    size = old.layout.catalogue.stat().st_size
    limits = {tmp_path / "new.idx": 100_000}
    limits |= {
        shutil.copytree(old.layout.folder, tmp_path / f"{n}.idx"): n for n in (1000, 100_000, size, size + 300_000)
    }
    arguments = [word for path, limit in limits.items() for word in (limit, path)]
    output, messages = start("-c", CRAMPED, files, *arguments).communicate()
    assert output.split() == ["1"] * len(limits), messages
    assert [("too large" in line) for line in messages.splitlines()] == [True] * len(limits), messages
    for path in list(limits)[1:]:
        assert tables(Index(path)) == tables(old)
    assert_resumes(path, files, unbroken)
    assert names(built(tmp_path / "new.idx", files)) == names(unbroken)
