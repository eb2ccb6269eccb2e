// For the benchmarks: adds jobs from several callers while a worker takes them, and prints how long all took.
import { Queue, Worker } from "bullmq";

const [port, jobs] = process.argv.slice(2).map(Number);
const callers = 16;
const options = { connection: { host: "127.0.0.1", port } };
const queue = new Queue("rate", options);
const worker = new Worker("rate", async (job) => job.data.number, { ...options, concurrency: callers });
await Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]);

let added = 0;
let completed = 0;
const finished = new Promise((resolve) => worker.on("completed", () => ++completed === jobs && resolve()));
const add = async () => {
  while (added < jobs) await queue.add("job", { number: added++ });
};
const start = performance.now();
await Promise.all([finished, ...Array.from({ length: callers }, add)]);
console.log(`${performance.now() - start}ms`);
await Promise.all([worker.close(), queue.close()]);
