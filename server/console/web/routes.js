// A page's address is the fragment #/view/part/part, whose parts are bytes.

import { hex } from "./bytes.js";

/** @typedef {import("./bytes.js").Bytes} Bytes */

/** @param {(Bytes | undefined)[]} parts */
export const href = (...parts) =>
  "#/" + parts.filter(Boolean).map((part) => part.replace(/[^\w.~-]/g, (byte) => `%${hex(byte)}`)).join("/");

/** @returns {Bytes[]} */
export const currentRoute = () =>
  location.hash.split("/").slice(1).map((part) => part.replace(/%([0-9a-f]{2})/gi, (_, code) => String.fromCharCode(parseInt(code, 16))));

/**
 * Opens a page, afresh if it is the present one.
 * @param {(Bytes | undefined)[]} parts
 */
export function go(...parts) {
  if (location.hash === href(...parts)) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = href(...parts);
}
