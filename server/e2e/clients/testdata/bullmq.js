import { FlowProducer, Queue, QueueEvents, Worker } from "bullmq";
import Redis from "ioredis";
import { together } from "./callers.js";

const { hostname, port } = new URL(process.env.REDIS_URL);
const options = { connection: { host: hostname, port: Number(port) } };
const queue = new Queue("jobs", options);
const flows = new FlowProducer(options);
// From the first event on, so that none is missed while the listener starts.
const events = new QueueEvents("jobs", { ...options, lastEventId: "0" });
const finish = async (job) => (await job).waitUntilFinished(events);
const sum = (numbers) => numbers.reduce((a, b) => a + b);

let runs = 0;
const order = [];
const handlers = {
  note: (job) => order.push(job.data),
  count: (job) => (runs++, job.data.number),
  double: (job) => 2 * job.data,
  total: async (job) => sum(Object.values(await job.getChildrenValues())),
  flaky(job) {
    if (job.attemptsMade === 0) throw new Error("not yet");
    return job.attemptsMade + 1;
  },
  broken() {
    throw new Error("broken");
  },
};
const startWorker = (concurrency) => new Worker("jobs", async (job) => handlers[job.name](job), { ...options, concurrency });

const notes = [await queue.add("note", "normal", { priority: 2 }), await queue.add("note", "urgent", { priority: 1 })];
const workers = [startWorker(1)];
await Promise.all(notes.map(finish));
console.log(`order: ${order.join(" ")}`);

workers.push(startWorker(4), startWorker(4));
let number = 0;
const results = [];
await together(async () => results.push(await finish(queue.add("count", { number: number++ }))));
console.log(`results: ${sum(results)} ${runs}`);
console.log(`retried: ${await finish(queue.add("flaky", {}, { attempts: 2, backoff: 1 }))}`);
await finish(queue.add("broken", {})).catch((error) => console.log(`failed: ${error.message}`));
console.log(`delayed: ${await finish(queue.add("double", 7, { delay: 20 }))}`);

const children = [1, 2].map((data) => ({ queueName: "jobs", name: "double", data }));
console.log(`flow: ${await finish((await flows.add({ queueName: "jobs", name: "total", children })).job)}`);

await Promise.all([...workers, events, flows].map((part) => part.close()));
await queue.upsertJobScheduler("hourly", { every: 3600_000 });
console.log(`schedulers: ${(await queue.getJobSchedulers()).map((scheduler) => scheduler.key)}`);

await queue.obliterate();
await queue.close();
const redis = new Redis(process.env.REDIS_URL);
console.log(`obliterated: ${await redis.dbsize()}`);
await redis.quit();
