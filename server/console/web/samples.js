// Reads INFO once a second, and turns its totals into rates and percentiles.

import { run } from "./client.js";

/** @typedef {Record<string, string>} Info */
/** @typedef {{time: number, info: Info}} Reading */

const intervalMs = 1000;
const keptSeconds = 300;
const smoothingSeconds = 5; // a rate over one second is mostly noise on a quiet server

/** The state of the server at one time, and what it did in the seconds before. */
export class Sample {
  /** @param {Reading} now @param {Reading} before */
  constructor(now, before) {
    this.time = now.time;
    this.info = now.info;
    this.before = before.info;
    this.seconds = now.time - before.time;
  }

  /** @param {string} field */
  level(field) {
    return Number(this.info[field] ?? 0);
  }

  /** @param {string} field a total @returns {number | null} its growth in a second, which a first sample cannot tell */
  rate(field) {
    return this.#perSecond(this.level(field) - Number(this.before[field] ?? 0));
  }

  /** @param {string} field one of the form a=1,b=2 @returns {[string, number][]} the growth of each part */
  growth(field) {
    const parts = (/** @type {Info} */ info) => (info[field] ?? "").split(",").filter(Boolean).map((part) => part.split("="));
    const before = new Map(parts(this.before));
    return parts(this.info).map(([name, total]) => [name, total - (before.get(name) ?? 0)]);
  }

  /** @param {"read" | "write"} kind */
  requests(kind) {
    return this.#perSecond(this.growth(`${kind}_latency_usec`).reduce((sum, [, calls]) => sum + calls, 0));
  }

  /** @param {"read" | "write"} kind @param {number} share @returns {number | null} microseconds, if there were any calls */
  percentile(kind, share) {
    const buckets = this.growth(`${kind}_latency_usec`).filter(([, calls]) => calls > 0);
    let rank = share * buckets.reduce((sum, [, calls]) => sum + calls, 0);
    for (const [bound, calls] of buckets) {
      if (rank <= calls) return (bound / 2) * (1 + rank / calls); // a bucket runs from half its bound
      rank -= calls;
    }
    return null;
  }

  /** The commands that ran, most called first. */
  commands() {
    return Object.keys(this.info).filter((field) => field.startsWith("cmdstat_")).map((field) => {
      const { calls, usec } = Object.fromEntries(this.growth(field));
      return { name: field.slice("cmdstat_".length).replace("|", " ").toUpperCase(), rate: this.#perSecond(calls), mean: usec / calls };
    }).filter(({ rate }) => rate > 0).sort((a, b) => b.rate - a.rate);
  }

  /** @param {number} growth */
  #perSecond(growth) {
    return this.seconds > 0 ? growth / this.seconds : null;
  }
}

/** Keeps the latest samples, and fires "change" after each attempt at one. */
class Sampler extends EventTarget {
  /** @type {Sample[]} */
  samples = [];
  /** @type {Error | null} */
  error = null;
  #round = 0;

  /** Starts afresh, so that one user does not see what another was allowed. */
  async start() {
    this.stop();
    for (const round = this.#round; round === this.#round; await new Promise((done) => setTimeout(done, intervalMs))) {
      const reply = await run("INFO", "all").catch((error) => error);
      if (round !== this.#round) return;
      this.error = reply instanceof Error ? reply : null;
      if (!this.error) this.#add(reply);
      this.dispatchEvent(new Event("change"));
    }
  }

  stop() {
    this.#round++;
    this.samples = [];
    this.error = null;
  }

  /** @param {string} text */
  #add(text) {
    const info = Object.fromEntries(Array.from(text.matchAll(/^([^#:\s]+):(.*)$/gm), (match) => match.slice(1)));
    const now = { time: Date.now() / 1000, info };
    // After a restart, the totals begin again.
    this.samples = this.samples.filter((old) => old.info.run_id === info.run_id && old.time > now.time - keptSeconds);
    const before = this.samples.findLast((old) => old.time <= now.time - smoothingSeconds) ?? this.samples[0] ?? now;
    this.samples.push(new Sample(now, before));
  }
}

export const sampler = new Sampler();
