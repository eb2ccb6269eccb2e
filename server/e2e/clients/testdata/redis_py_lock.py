import os

import redis
from callers import together

r = redis.from_url(os.environ["REDIS_URL"])


def count():
    with r.lock("lock", timeout=3600, sleep=0.001):
        r.set("count", int(r.get("count") or 0) + 1)


together(count)
print("count:", int(r.get("count")))

holder, other = r.lock("lock", timeout=3600), r.lock("lock")
holder.acquire()
print("held:", other.acquire(blocking=False), holder.owned())
holder.reacquire()
holder.extend(3600)
print("extended:", r.ttl("lock") > 3600)
try:
    other.do_release("another token")
except redis.exceptions.LockNotOwnedError:
    print("stranger: refused")
holder.release()
print("released:", holder.locked())
