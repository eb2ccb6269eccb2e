// Shows the entries that reads of posts reply with.

import { toName, toText } from "./bytes.js";
import { run } from "./client.js";
import { fill, h } from "./dom.js";
import { date, relative, size, whole } from "./format.js";
import { accountLink, avatar, postLink } from "./names.js";
import { fields } from "./resp.js";
import { paged, tag } from "./widgets.js";

/** @typedef {import("./bytes.js").Bytes} Bytes */
/** @typedef {[id: Bytes, author: Bytes | null, time: number, body: Bytes | null, details: import("./resp.js").Reply[]]} Entry */

const foldedBytes = 1000, foldedLines = 20; // a body may have a million of either

/** @type {Record<string, string>} */
export const audiences = {
  public: "Public", followers: "Followers only", mentioned: "Direct message", list: "A list only", only: "Group only", inherited: "Inherited audience",
};

/** @param {Bytes} bytes */
export function body(bytes) {
  let start = bytes.slice(0, foldedBytes).split("\n", foldedLines).join("\n");
  if (start === bytes) return h("p.body", { dir: "auto" }, toText(bytes));
  start = start.replace(/(\r|[\xc2-\xf4][\x80-\xbf]{0,2})$/, ""); // which may be part of a character
  const unfold = h("button.quiet", { type: "button", onclick: () => fill(text, toText(bytes)) }, `Show all ${size(bytes.length)}`);
  const text = h("p.body", { dir: "auto" }, toText(start), "… ", unfold);
  return text;
}

const singulars = new Map([["replies", "reply"], ["reposts", "repost"], ["quotes", "quote"]]);

/**
 * A post's counts, largest first. The kinds of reaction are the app's own words, and stay as they are.
 * @param {import("./resp.js").Reply[]} [counts]
 * @returns {{kind: Bytes, n: number, label: string}[]}
 */
export const tally = (counts = []) => Object.entries(fields(counts))
  .map(([kind, n]) => ({ kind, n, label: (n === 1 && singulars.get(kind)) || toText(kind) })).sort((a, b) => b.n - a.n);

/** @param {number} time */
export const when = (time) => h("time", { title: date(time) }, relative(time));

/** @param {Entry} entry @param {Bytes} [reader] */
export function entryView([id, author, time, text, details], reader) {
  if (author === null) return h("article.entry.absent", "Post ", postLink(id, reader), " is deleted, or not shown to this viewer.");
  const d = fields(details), writer = d.origin ?? author;
  const marks = [
    tally(d.counts).map(({ kind, n, label }) => h(d.mine?.includes(kind) ? "span.count.mine" : "span.count", h("b", whole(n)), " ", label)),
    d.audience && tag(audiences[d.audience] ?? d.audience, "warn"),
    d.expires && tag(`Expires ${relative(d.expires)}`, "warn"),
    d.labels?.map((label) => tag(toName(label))),
  ].flat().filter(Boolean);
  return h("article.entry",
    d.repostof && h("p.context", accountLink(author), " reposted"),
    avatar(writer),
    h("div.content",
      h("header", accountLink(writer), when(time), d.edited && h("span", { title: date(d.edited) }, "edited"), postLink(id, reader)),
      "parent" in d && h("p.context", "Replying to ", d.parent ? accountLink(d.parent[1]) : postLink(d.replyto, reader)),
      body(text),
      "quoted" in d && entryView(d.quoted ?? [d.quoteof, null], reader),
      marks.length > 0 && h("footer", marks)));
}

/**
 * The pages of a command that replies with a cursor first and entries last.
 * @param {Bytes[]} command @param {"BEFORE" | "CURSOR"} cursorOption @param {Bytes} reader @param {import("./dom.js").Child} whenEmpty
 */
export const entryPages = (command, cursorOption, reader, whenEmpty) => paged(async (cursor) => {
  const reply = await run(...command, "WITHCOUNTS", "EXPAND", ...(cursor ? [cursorOption, cursor] : []));
  return [reply[0], reply.at(-1).map((entry) => entryView(entry, reader))];
}, whenEmpty);
