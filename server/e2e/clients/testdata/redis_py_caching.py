import os
import time

import redis
from redis.cache import CacheConfig

writer = redis.from_url(os.environ["REDIS_URL"])
reader = redis.from_url(os.environ["REDIS_URL"], protocol=3, cache_config=CacheConfig())


def next_after(stale):
    while (name := reader.get("name")) == stale:
        time.sleep(0.001)
    return name


writer.set("name", "Ann")
before = writer.info("stats")["keyspace_hits"]
print("reads:", reader.get("name"), reader.get("name"), writer.info("stats")["keyspace_hits"] - before)
writer.set("name", "Anne")
print("changed:", next_after(b"Ann"))
writer.flushall()
print("flushed:", next_after(b"Anne"))
