// Feedline from node-redis. Run it with REDIS_URL set, or against localhost.
import { createClient } from "redis";

const client = await createClient({ url: process.env.REDIS_URL }).connect();

// Feed commands. ID makes it safe for the client to send a post again.
await client.sendCommand(["FFOLLOW", "bob", "ann"]);
await client.sendCommand(["FPUBLISH", "ann", "hello", "ID", "p1"]);
const [older, newer, entries] = await client.sendCommand(["FTIMELINE", "bob"]);
for (const [id, author, time, body, details] of entries) {
  console.log("timeline:", id, author, body);
}

// Cache keys work as in Redis.
await client.set("profile:ann", "Ann", { expiration: { type: "EX", value: 60 } });
console.log("cache:", await client.get("profile:ann"));

// The writes of a pipeline share one sync.
const pipeline = client.multi().addCommand(["FPUBLISH", "ann", "second", "ID", "p2"]).incr("posts:ann");
console.log("pipeline:", (await pipeline.execAsPipeline()).join(" "));

// A transaction can change feeds and cache keys together.
const transaction = client.multi().addCommand(["FPUBLISH", "ann", "third", "ID", "p3"]).incr("posts:ann");
console.log("transaction:", (await transaction.exec()).join(" "));

// Live updates of a timeline.
const subscriber = await client.duplicate().connect();
await subscriber.subscribe("timeline:bob", (message) => {
  console.log("live:", message);
  setImmediate(() => subscriber.destroy());
});
await client.sendCommand(["FPUBLISH", "ann", "fourth", "ID", "p4"]);
await client.close();
