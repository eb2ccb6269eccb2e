// The cards beside an account: whom it follows, and what it has hidden.

import { run } from "../client.js";
import { h } from "../dom.js";
import { plural, relative } from "../format.js";
import { accountRow, nameText, postLink } from "../names.js";
import { href } from "../routes.js";
import { card, later, paged, tag } from "../widgets.js";

/** @typedef {import("../bytes.js").Bytes} Bytes */

const firstNames = 5, moreNames = 50;

/** @param {string} text */
const none = (text) => h("p.note", text);

/** @param {number} expiry */
const ends = (expiry) => (expiry > 0 ? `ends ${relative(expiry)}` : null);

/** @param {Bytes} name */
export function relations(name) {
  const mute = ([other, what, expiry]) => accountRow(other, [what === "all" ? "muted" : "reposts muted", ends(expiry)].filter(Boolean).join(", "));
  return [
    card("Filters",
      later(() => filters(name)),
      names(["FMUTED", name, "DETAILS"], "Nobody is muted.", mute),
      names(["FBLOCKED", name], "Nobody is blocked.", (other) => accountRow(other, "blocked"))),
    card("Following", names(["FFOLLOWING", name], "They follow nobody.")),
    card("Followers", names(["FREQUESTS", name], null, (other) => accountRow(other, "has asked")), names(["FFOLLOWERS", name], "Nobody follows them.")),
    card("Lists", later(() => lists(name))),
    card("Suggested follows", later(() => suggestions(name))),
  ];
}

/** @param {Bytes[]} command @param {string | null} whenEmpty @param {(item: import("../resp.js").Reply) => Node} [row] */
function names(command, whenEmpty, row = (other) => accountRow(other)) {
  return paged(async (cursor) => {
    const [next, items] = await run(...command, ...(cursor ? ["COUNT", moreNames, "CURSOR", cursor] : ["COUNT", firstNames]));
    return [next, items.map(row)];
  }, whenEmpty && none(whenEmpty));
}

/** @param {Bytes} name */
async function filters(name) {
  const rows = (await run("FFILTERS", name)).map(([kind, value, expiry]) => h("div.row",
    tag(kind.toLowerCase()), kind.toLowerCase() === "thread" ? postLink(value, name) : nameText(value), h("span.note", ends(expiry))));
  return rows.length > 0 ? rows : none("No word, label or thread is filtered.");
}

/** @param {Bytes} name */
async function lists(name) {
  const rows = (await run("FLISTS", name)).map((list) => h("div.row", h("a", { href: href("account", name, "timeline", list) }, nameText(list))));
  return rows.length > 0 ? rows : none("They have no lists.");
}

/** @param {Bytes} name */
async function suggestions(name) {
  const rows = (await run("FSUGGEST", name, "COUNT", firstNames)).map(([other, n]) => accountRow(other, `via ${plural(n, "follow")}`));
  return rows.length > 0 ? rows : none("There is nobody to suggest.");
}
