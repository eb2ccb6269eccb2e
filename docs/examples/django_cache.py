"""Feedline as Django's cache. Run it with REDIS_URL set, or against localhost."""

import os

import redis
from django.conf import settings
from django.core.cache import cache

url = os.environ.get("REDIS_URL", "redis://localhost")
settings.configure(
    CACHES={"default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": url + "/1"}},
)

cache.set("profile", {"name": "Ann"}, timeout=60)
print("get:", cache.get("profile"))
print("add:", cache.add("profile", "other"), cache.add("visits", 1))
print("incr:", cache.incr("visits", 5), cache.decr("visits"))
print("touch:", cache.touch("visits", 10), cache.touch("visits", None), cache.touch("missing"))
cache.set_many({"a": 1, "b": [2]}, timeout=60)
print("many:", cache.get_many(["a", "b", "missing"]))
cache.delete_many(["a"])
print("delete:", cache.has_key("a"), cache.delete("b"))

# Clearing the cache leaves feeds alone.
feeds = redis.from_url(url + "/1", decode_responses=True)
feeds.execute_command("FPUBLISH", "ann", "hello", "ID", "p1")
cache.clear()
print("clear:", cache.get("profile"), feeds.execute_command("FPOSTS", "ann", "IDS")[2])
