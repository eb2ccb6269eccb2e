// Shows the names of accounts and posts, as links.

import { toName, toText } from "./bytes.js";
import { h, styled } from "./dom.js";
import { href } from "./routes.js";

/** @typedef {import("./bytes.js").Bytes} Bytes */

/** @param {Bytes} name which may be written from right to left */
export const nameText = (name) => h("bdi", toName(name));

/** @param {Bytes} name */
export const accountLink = (name) => h("a.name", { href: href("account", name) }, nameText(name));

/** @param {Bytes} id @param {Bytes} [reader] whom the post's page is to be about */
export const postLink = (id, reader) => h("a.id", { href: href("post", id, reader) }, nameText(id));

/** @param {Bytes[]} names */
export const accountLinks = (names) => names.map((name, i) => [i > 0 && ", ", accountLink(name)]);

/**
 * A name's initials, on a colour that follows from the name.
 * @param {Bytes} name
 */
export function avatar(name) {
  const words = toText(name).match(/^#|\p{L}[\p{L}\p{N}]*|\p{N}+/gu) ?? ["?"];
  const initials = words.slice(0, 2).map(([first]) => first).join("").toUpperCase();
  const hue = Array.from(name).reduce((sum, byte) => (sum * 31 + byte.charCodeAt(0)) % 359, 0);
  return styled(h("span.avatar", { ariaHidden: "true" }, initials), "--hue", hue);
}

/** @param {Bytes} name @param {import("./dom.js").Child} [note] */
export const accountRow = (name, note) => h("div.row", avatar(name), accountLink(name), note && h("span.note", note));
