"""A program that runs one update many times, and kills it at another line of the store each time.

Arguments: the sources, the labels, and indexes. The first is updated unbroken, which counts the lines.
"""

import os
import random
import signal
import sys
from pathlib import Path

from fragindex import Index
from fragindex.indexing import encoding, update
from fragindex.models.loading import model_folder
from fragindex.readers.sources import walk
from fragindex.store import cache, database, segments, writer

WATCHED = {
    *(f.__code__ for f in (writer.Writer.commit, writer._create, writer._sweep, writer.writing.__wrapped__)),
    *(f.__code__ for f in (segments.Draft.finish, segments.Draft.copy, database.publish, cache._fill, cache._stamp)),
}


def run(index, sources, labels, last):
    lines = 0

    def trace(frame, event, _):
        nonlocal lines
        if frame.f_code not in WATCHED:
            return None
        if (lines := lines + 1) == last:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    sys.settrace(trace)
    Index(index).add(sources, labels=labels, prune=True, threads=1)
    return lines


def forked(*arguments):
    """Forking saves importing again. Gives the lines that were run, if the child lived."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        os.write(writing, str(run(*arguments)).encode())
        os._exit(0)
    os.close(writing)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    print(status, flush=True)
    return int(os.read(reading, 100) or 0)


def main(sources, labels, unbroken, *others):
    update.BATCH_BYTES, writer.COMMIT_SECONDS, writer.SMALL_SEGMENTS = 80_000, 0, 1
    encoding.encode_jobs(model_folder("context"), "", 0, [encoding.Job(item, "") for item in walk([Path(sources)])])
    span, seeded = forked(unbroken, sources, labels, 0) * 0.98 / len(others), random.Random(0)
    for n, index in enumerate(others):
        forked(index, sources, labels, 1 + int((n + seeded.random()) * span))


if __name__ == "__main__":
    main(*sys.argv[1:])
