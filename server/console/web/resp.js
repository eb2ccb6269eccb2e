// The Redis protocol, version 3, as far as reads use it.

import { toText } from "./bytes.js";

/** @typedef {import("./bytes.js").Bytes} Bytes */
/** @typedef {null | number | Bytes | Reply[] | {[field: string]: Reply}} Reply */

/** An error reply. Its code is the first word, such as NOPERM. */
export class Refusal extends Error {
  /** @param {Bytes} line */
  constructor(line) {
    super(toText(line));
    this.code = line.split(" ", 1)[0];
  }
}

/** @param {(Bytes | number)[]} args @returns {Bytes} */
export const encode = (args) => `*${args.length}\r\n` + args.map((arg) => `$${String(arg).length}\r\n${arg}\r\n`).join("");

/**
 * Turns [name, value, name, value, ...] into an object.
 * @param {Reply[]} flat
 */
export function fields(flat) {
  const object = Object.create(null); // a kind of reaction may be called __proto__
  for (let i = 0; i < flat.length; i += 2) object[flat[i]] = flat[i + 1];
  return object;
}

/** @param {Bytes} input @returns {Reply} @throws {Refusal} */
export function decode(input) {
  let at = 0;
  const list = (/** @type {number} */ length) => Array.from({ length }, next);
  const bulk = (/** @type {number} */ length) => input.slice(at, (at += length + 2) - 2);
  /** @returns {Reply} */
  function next() {
    const kind = input[at], end = input.indexOf("\r\n", at), line = input.slice(at + 1, end);
    at = end + 2;
    switch (kind) {
      case "+": return line;
      case "-": throw new Refusal(line);
      case "_": return null;
      case ":": case ",": return Number(line);
      case "$": return bulk(Number(line));
      case "=": return bulk(Number(line)).slice("txt:".length);
      case "*": case "~": return list(Number(line));
      case "%": return fields(list(2 * Number(line)));
    }
    throw new Error("The server's reply is not in the Redis protocol.");
  }
  return next();
}
