import os

from callers import together
from django.conf import settings
from django.core.cache import cache

settings.configure(CACHES={"default": {"BACKEND": "django_redis.cache.RedisCache", "LOCATION": os.environ["REDIS_URL"] + "/1"}})

cache.set("user", {"name": "Ann"})
print("get:", cache.get("user"), cache.add("user", "other"))
expiring = cache.ttl("user") > 0
cache.persist("user")
print("ttl:", expiring, cache.ttl("user"))

cache.set("visits", 0)
together(lambda: cache.incr("visits"))
print("incr:", cache.get("visits"))


def count():
    with cache.lock("lock", sleep=0.001):
        cache.set("count", cache.get("count", 0) + 1)


together(count)
print("locked:", cache.get("count"), cache.has_key("lock"))

cache.set_many({"page:1": "a", "page:2": "b"})
print("pattern:", sorted(cache.iter_keys("page:*")), cache.delete_pattern("page:*"))
cache.clear()
print("clear:", cache.get("user"))
