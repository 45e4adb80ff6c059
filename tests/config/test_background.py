import threading
from queue import SimpleQueue

from foundation.background import Job


def test_a_job_runs_at_the_start_and_when_woken_and_outlives_its_faults():
    runs = SimpleQueue()

    def work():
        runs.put(threading.current_thread())
        raise RuntimeError

    job = Job(3600, work)
    job.start()
    first = runs.get(timeout=30)
    job.start()
    job.wake()
    assert runs.get(timeout=30) is first
    assert runs.empty()
