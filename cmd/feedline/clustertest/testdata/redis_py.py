"""For each id on standard input: publishes it, and prints it once every reader's node shows it."""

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
        while redis.execute_command("FTIMELINE", reader, "IDS")[2][:1] != [post]:
            pass
    redis.set("key:" + post, post)
    while redis.get("key:" + post) != post:
        pass
    print(post, flush=True)
