import Redis from "ioredis";
import Redlock from "redlock";
import { together } from "./callers.js";

const hour = 3600_000;
const redis = new Redis(process.env.REDIS_URL);
const patient = new Redlock([redis], { retryCount: -1, retryDelay: 2, retryJitter: 1 });

await together(async () => {
  const lock = await patient.lock("lock", hour);
  await redis.set("count", Number(await redis.get("count")) + 1);
  await lock.unlock();
});
console.log(`count: ${await redis.get("count")}`);

const lock = await patient.lock(["a", "b"], hour);
await new Redlock([redis], { retryCount: 0 }).lock("b", hour).catch((error) => console.log(`held: ${error.name}`));
await lock.extend(2 * hour);
console.log(`extended: ${(await redis.pttl("b")) > hour}`);
await lock.unlock();
console.log(`released: ${await redis.exists("a", "b")}`);
await redis.quit();
