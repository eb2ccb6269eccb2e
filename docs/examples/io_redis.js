// Feedline from ioredis. Run it with REDIS_URL set, or against localhost.
import Redis from "ioredis";

const redis = new Redis(process.env.REDIS_URL);

// Feed commands. ID makes it safe for the client to send a post again.
await redis.call("FFOLLOW", "bob", "ann");
await redis.call("FPUBLISH", "ann", "hello", "ID", "p1");
const [older, newer, entries] = await redis.call("FTIMELINE", "bob");
for (const [id, author, time, body, details] of entries) {
  console.log("timeline:", id, author, body);
}

// Cache keys work as in Redis.
await redis.set("profile:ann", "Ann", "EX", 60);
console.log("cache:", await redis.get("profile:ann"));

// The writes of a pipeline share one sync.
const results = (replies) => replies.map(([error, result]) => error ?? result).join(" ");
const pipeline = redis.pipeline().call("FPUBLISH", "ann", "second", "ID", "p2").incr("posts:ann");
console.log("pipeline:", results(await pipeline.exec()));

// A transaction can change feeds and cache keys together.
const transaction = redis.multi().call("FPUBLISH", "ann", "third", "ID", "p3").incr("posts:ann");
console.log("transaction:", results(await transaction.exec()));

// Live updates of a timeline.
const subscriber = redis.duplicate();
subscriber.on("message", (channel, message) => {
  console.log("live:", message);
  subscriber.disconnect();
});
await subscriber.subscribe("timeline:bob");
await redis.call("FPUBLISH", "ann", "fourth", "ID", "p4");
await redis.quit();
