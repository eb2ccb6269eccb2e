import { toName, toText } from "../bytes.js";
import { run, unlessForbidden } from "../client.js";
import { h, styled } from "../dom.js";
import { audiences, entryView, tally } from "../entries.js";
import { date, whole } from "../format.js";
import { accountLink, accountLinks, postLink } from "../names.js";
import { fields } from "../resp.js";
import { go } from "../routes.js";
import { ask, card, definitions, empty, heading, later, paged, tag } from "../widgets.js";

/** @typedef {import("../bytes.js").Bytes} Bytes */
/** @typedef {Record<string, import("../resp.js").Reply> | null | undefined} Stored FINSPECT's reply; undefined if the user may not run it */

const deepestIndent = 5; // more would leave no room on a phone

/** @type {import("../main.js").View} */
export function postView([id, reader]) {
  return [
    heading("Post", "A post's thread, audience and counts, and why a reader does or does not see it."),
    ask("Id of a post", "Open", id, (typed) => go("post", typed)),
    id ? later(() => details(id, reader)) : h("div.card", empty("Give a post's id", "Or follow the id on any post of an account's page.")),
  ];
}

/** @param {Bytes} id @param {Bytes} [reader] */
async function details(id, reader) {
  /** @type {Stored} */
  const stored = await run("FINSPECT", id).catch(unlessForbidden);
  const viewer = reader ?? stored?.author;
  return h("div.columns.aside-first",
    h("section.card.flush",
      h("div.strip", h("span", "The thread, as ", viewer ? accountLink(viewer) : "the public", " sees it")),
      thread(stored?.repostof ?? id, viewer, reader, stored)),
    h("aside",
      card("Why does this reader (not) see it?",
        ask("Name of a reader", "Explain", reader, (typed) => go("post", id, typed)), reader && later(() => verdict(id, reader))),
      stored !== null && [
        card("Audience", stored ? later(() => audience(stored, reader)) : h("p.note", "Your user may not run FINSPECT, which tells this.")),
        card("Counts", later(() => counts(id, stored?.author ?? reader))),
      ]));
}

/** @param {Bytes} id @param {Bytes | undefined} viewer @param {Bytes | undefined} reader @param {Stored} stored */
function thread(id, viewer, reader, stored) {
  const depths = new Map([[id, 0]]);
  const reply = (/** @type {import("../entries.js").Entry} */ entry) => {
    const depth = (depths.get(fields(entry[4]).replyto) ?? 0) + 1;
    depths.set(entry[0], depth);
    return styled(h("div.reply", entryView(entry, reader)), "--depth", Math.min(depth, deepestIndent));
  };
  const above = (entry) => h(entry[0] === id ? "div.focus" : "div", entryView(withoutParent(entry), reader));
  return paged(async (cursor) => {
    const [next, path, replies] = await run("FTHREAD", id, "WITHCOUNTS", "EXPAND", ...(viewer ? ["AS", viewer] : []), ...(cursor ? ["CURSOR", cursor] : []));
    return [next, [...(cursor ? [] : path.map(above)), ...replies.map(withoutParent).map(reply)]];
  }, stored === null ? noSuchPost(id) : hidden(stored, reader));
}

/** In a thread, the parent is on the page already. @param {import("../entries.js").Entry} entry */
const withoutParent = (entry) => entry.with(4, Object.entries(fields(entry[4])).filter(([name]) => name !== "parent").flat());

/** @param {Bytes} id which may have come from a notification, whose object need not be a post */
const noSuchPost = (id) =>
  empty("There is no such post", ["It was deleted or has expired, or no post has had this id. Did you mean the account ", accountLink(id), "?"]);

/** @param {Stored} stored @param {Bytes} [reader] */
function hidden(stored, reader) {
  return [
    empty("It is not shown to this viewer", stored && "Below is the post as it is stored."),
    stored && entryView([stored.id, stored.author, stored.time, stored.body, []], reader),
  ];
}

/** @param {Bytes} id @param {Bytes} reader */
async function verdict(id, reader) {
  const [[word, sentence], [entry]] = await Promise.all([run("FEXPLAIN", reader, id), run("FVIEW", reader, 1, id)]);
  const shown = word === "shown";
  return h(shown ? "div.verdict.good" : "div.verdict.warn",
    h("strong", shown ? "In their timeline" : "Not in their timeline", h("code", word)),
    h("p", toText(sentence), !shown && (entry ? " They may still open it by its id." : " Nor can they open it by its id.")));
}

/** @param {NonNullable<Stored>} post @param {Bytes} [reader] */
async function audience(post, reader) {
  const author = await run("FSTATS", post.author).catch(unlessForbidden);
  const open = post.audience === "public" && author?.private !== 1;
  const who = post.audience === "public" && !open ? "Followers, while the author is private" : audiences[post.audience] ?? post.audience;
  const link = (/** @type {Bytes | null} */ id) => id && postLink(id, reader);
  return definitions([
    ["State", post.takendown === 1 ? tag("Taken down", "bad") : author?.suspended === 1 && tag("Author suspended", "bad")],
    ["For", tag(who, open ? "good" : "warn")],
    ["List", post.list && toText(post.list)],
    ["Set by", link(post.audienceof)],
    ["Author", accountLink(post.author)],
    ["Sent to", post.to.length > 0 && accountLinks(post.to)],
    ["Mentions", post.mentions.length > 0 && accountLinks(post.mentions)],
    ["Labels", post.labels.length > 0 && post.labels.map((label) => [tag(toName(label)), " "])],
    ["May reply", post.replies],
    ["Reply to", link(post.replyto)],
    ["Repost of", link(post.repostof)],
    ["Quote of", link(post.quoteof)],
    ["Published", date(post.time)],
    ["Edited", post.edited > 0 && date(post.edited)],
    ["Expires", post.expires > 0 && date(post.expires)],
  ]);
}

/** @param {Bytes} id @param {Bytes} [viewer] */
async function counts(id, viewer) {
  const [entry] = await (viewer ? run("FVIEW", viewer, 1, id, "WITHCOUNTS") : run("FCOUNTS", id));
  if (!entry) return h("p.note", "Counts are given only for a post that can be seen.");
  const kinds = tally(viewer ? fields(entry[4]).counts : entry);
  if (kinds.length === 0) return h("p.note", "No reactions, replies, reposts or quotes yet.");
  return h("div.counts", kinds.map(({ n, label }) => h("div", h("strong", whole(n)), h("span.note", label))));
}
