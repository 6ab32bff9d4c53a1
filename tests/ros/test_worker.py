import queue
import threading

from depot_ros.worker import NewestOnlyWorker


def test_items_that_come_during_a_job_leave_only_the_newest():
    started, release = queue.Queue(), threading.Event()

    def work(item):
        started.put(item)
        release.wait()

    worker = NewestOnlyWorker(work, on_idle=lambda: None)
    assert not worker.offer(1)
    assert started.get(timeout=60) == 1
    assert [worker.offer(item) for item in (2, 3, 4)] == [False, True, True]
    release.set()
    assert started.get(timeout=60) == 4
    assert worker.stop(60)
    assert started.empty()
