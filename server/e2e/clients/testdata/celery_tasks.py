import os
import subprocess
import sys

import redis
from celery import Celery, chord

url = os.environ["REDIS_URL"]
app = Celery("celery_tasks", broker=url, backend=url)
r = redis.from_url(url)
PATIENCE = 60


@app.task
def count(number):
    r.incr("runs")
    return number


@app.task
def total(numbers):
    return sum(numbers)


@app.task
def double(number):
    return 2 * number


@app.task(bind=True)
def flaky(self):
    if not self.request.retries:
        raise self.retry(countdown=0)
    return self.request.retries


@app.task
def broken():
    raise ValueError("broken")


if __name__ == "__main__":
    worker = subprocess.Popen(
        [sys.executable, "-m", "celery", "--quiet", "--app=celery_tasks", "worker", "--concurrency=4", "--loglevel=critical"],
        cwd=os.path.dirname(__file__),
        stdout=subprocess.DEVNULL,
        env=os.environ | {"PYTHONWARNINGS": "ignore"},  # it warns when run as root
    )
    try:
        print("chord:", chord(count.s(n) for n in range(80))(total.s()).get(PATIENCE), int(r.get("runs")))
        print("chain:", (double.s(3) | double.s())().get(PATIENCE))
        print("retried:", flaky.delay().get(PATIENCE))
        failure = broken.delay()
        error = failure.get(PATIENCE, propagate=False)
        print("failed:", failure.state, repr(error))
        replies = app.control.ping(timeout=PATIENCE, limit=1)
        print("ping:", len(replies), list(replies[0].values()) == [{"ok": "pong"}])
    finally:
        worker.terminate()
        worker.wait()
