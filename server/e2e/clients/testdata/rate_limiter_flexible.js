import Redis from "ioredis";
import { RateLimiterRedis, RateLimiterRes } from "rate-limiter-flexible";
import { createClient } from "redis";
import { together } from "./callers.js";

const url = process.env.REDIS_URL;
for (const [name, options] of [
  ["ioredis", { storeClient: new Redis(url) }],
  ["node-redis", { storeClient: await createClient({ url }).connect(), useRedisPackage: true }],
]) {
  const limiter = new RateLimiterRedis({ ...options, points: 5, duration: 3600 });
  let allowed = 0;
  await together(async () => {
    try {
      await limiter.consume(name);
      allowed++;
    } catch (refusal) {
      if (!(refusal instanceof RateLimiterRes)) throw refusal;
    }
  });
  const state = await limiter.get(name);
  await limiter.delete(name);
  const fresh = await limiter.consume(name);
  console.log(`${name}: ${allowed} ${state.consumedPoints} ${state.msBeforeNext > 0} ${fresh.consumedPoints}`);
  await options.storeClient.quit();
}
