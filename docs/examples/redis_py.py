"""Feedline from redis-py. Run it with REDIS_URL set, or against localhost."""

import os

import redis

r = redis.from_url(os.environ.get("REDIS_URL", "redis://localhost"), decode_responses=True)

# Feed commands. ID makes it safe for the client to send a post again.
r.execute_command("FFOLLOW", "bob", "ann")
r.execute_command("FPUBLISH", "ann", "hello", "ID", "p1")
older, newer, entries = r.execute_command("FTIMELINE", "bob")
for post_id, author, time, body, details in entries:
    print("timeline:", post_id, author, body)

# Cache keys work as in Redis.
r.set("profile:ann", "Ann", ex=60)
print("cache:", r.get("profile:ann"))

# The writes of a pipeline share one sync.
pipeline = r.pipeline(transaction=False)
pipeline.execute_command("FPUBLISH", "ann", "second", "ID", "p2").incr("posts:ann")
print("pipeline:", *pipeline.execute())

# A transaction can change feeds and cache keys together.
transaction = r.pipeline()
transaction.execute_command("FPUBLISH", "ann", "third", "ID", "p3").incr("posts:ann")
print("transaction:", *transaction.execute())

# Live updates of a timeline.
with r.pubsub() as subscriber:
    subscriber.subscribe("timeline:bob")
    events = subscriber.listen()
    next(events)  # the confirmation
    r.execute_command("FPUBLISH", "ann", "fourth", "ID", "p4")
    print("live:", next(events)["data"])
