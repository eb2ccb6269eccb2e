// For each id on standard input: publishes it, and prints it once every reader's node shows it.
const readline = require("node:readline");
const { Cluster } = require("ioredis");

const redis = new Cluster([process.argv[2]]);
const readers = Array.from({ length: 30 }, (_, i) => `reader${i}`);

async function main() {
  await Promise.all(readers.map((reader) => redis.call("FFOLLOW", reader, "ann")));
  for await (const id of readline.createInterface({ input: process.stdin })) {
    await redis.call("FPUBLISH", "ann", "hello", "ID", id);
    for (const reader of readers) {
      while ((await redis.call("FTIMELINE", reader, "IDS"))[2][0] !== id);
    }
    await redis.set(`key:${id}`, id);
    while ((await redis.get(`key:${id}`)) !== id);
    console.log(id);
  }
  redis.disconnect();
}

main();
