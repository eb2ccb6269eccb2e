// For each id on standard input: publishes it, reads it once for each reader, and prints it.
const assert = require("node:assert");
const readline = require("node:readline");
const { Cluster } = require("ioredis");

const redis = new Cluster([process.argv[2]]);
const readers = Array.from({ length: 30 }, (_, i) => `reader${i}`);

async function main() {
  await Promise.all(readers.map((reader) => redis.call("FFOLLOW", reader, "ann")));
  for await (const id of readline.createInterface({ input: process.stdin })) {
    await redis.call("FPUBLISH", "ann", "hello", "ID", id);
    for (const reader of readers) {
      assert.equal((await redis.call("FTIMELINE", reader, "IDS"))[2][0], id);
    }
    await redis.set(`key:${id}`, id);
    assert.equal(await redis.get(`key:${id}`), id);
    console.log(id);
  }
  redis.disconnect();
}

main();
