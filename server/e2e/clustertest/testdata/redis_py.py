"""For each id on standard input: publishes it, reads it once for each reader, and prints it."""

import sys

from redis.cluster import RedisCluster

redis = RedisCluster.from_url("redis://" + sys.argv[1], decode_responses=True)
readers = [f"reader{i}" for i in range(30)]

for reader in readers:
    redis.execute_command("FFOLLOW", reader, "ann")
for line in sys.stdin:
    post = line.strip()
    redis.execute_command("FPUBLISH", "ann", "hello", "ID", post)
    for reader in readers:
        assert redis.execute_command("FTIMELINE", reader, "IDS")[2][:1] == [post]
    redis.set("key:" + post, post)
    assert redis.get("key:" + post) == post
    print(post, flush=True)
