import logging
import multiprocessing
import os
from datetime import timedelta

import redis
from rq import Queue, Retry, Worker

r = redis.from_url(os.environ["REDIS_URL"])


def count(number):
    r.incr("runs")
    return number


def double(number):
    return 2 * number


def flaky():
    if (attempt := r.incr("attempts")) == 1:
        raise ValueError("not yet")
    return attempt


def broken():
    raise ValueError("broken")


def work():
    logging.disable()  # it logs the jobs that are meant to fail
    Worker(["default"], connection=r).work(burst=True)


if __name__ == "__main__":
    import rq_jobs as jobs  # RQ refuses functions of __main__

    queue = Queue(connection=r)
    counted = [queue.enqueue(jobs.count, n) for n in range(80)]
    dependent = queue.enqueue(jobs.double, 100, depends_on=counted[-1])
    retried = queue.enqueue(jobs.flaky, retry=Retry(max=1))
    failed = queue.enqueue(jobs.broken)
    queue.enqueue_in(timedelta(hours=1), jobs.count, 0)
    print("waiting:", len(queue), queue.deferred_job_registry.count, queue.scheduled_job_registry.count)

    workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
        assert worker.exitcode == 0

    print("results:", sum(job.return_value() for job in counted), int(r.get("runs")))
    print("dependent:", dependent.return_value())
    print("retried:", retried.return_value())
    print("failed:", "ValueError: broken" in failed.latest_result().exc_string, queue.failed_job_registry.count)
    print("left:", len(queue), queue.scheduled_job_registry.count)
