import { fromText, toText } from "../bytes.js";
import { run, unlessForbidden } from "../client.js";
import { fill, h } from "../dom.js";
import { body, entryPages, entryView, when } from "../entries.js";
import { plural, whole } from "../format.js";
import { accountLink, accountLinks, avatar, nameText, postLink } from "../names.js";
import { href } from "../routes.js";
import { definitions, empty, later, paged, prefixed, tag } from "../widgets.js";
import { relations } from "./relations.js";
import { searchView } from "./search.js";

/** @typedef {import("../bytes.js").Bytes} Bytes */

const mostUnread = 1000; // where FUNREAD stops counting

/** @type {Map<string, {title: string, show: (name: Bytes, list?: Bytes) => import("../dom.js").Child, unread?: string[]}>} */
const tabs = new Map([
  ["timeline", { title: "Timeline", show: timeline, unread: [] }],
  ["ranked", { title: "Ranked", show: ranked }],
  ["profile", { title: "Profile", show: profile }],
  ["top", { title: "Top", show: top }],
  ["notifications", { title: "Notifications", show: notifications, unread: ["NOTIFICATIONS"] }],
  ["mentions", { title: "Mentions", show: (name) => entryPages(["FMENTIONS", name], "BEFORE", name, empty("Nobody has mentioned them")) }],
]);

/** @type {import("../main.js").View} */
export function accountView([name, tab, list]) {
  if (!name) return searchView();
  // One read goes first, so that a bad name or a stopped server is one error, and not one in each box.
  return later(async () => {
    const stats = await run("FSTATS", name).catch(unlessForbidden);
    const readsNothing = stats?.following === 0 && stats.posts + stats.received > 0; // such as a hashtag
    return [
      h("header.card.account", avatar(name), h("h1", nameText(name)), stats && summary(stats)),
      h("div.columns",
        h("section.card.flush", tabbed(name, tabs.has(tab) ? tab : readsNothing ? "profile" : "timeline", list)),
        h("aside", relations(name))),
    ];
  });
}

/** @param {Bytes} name @param {string} current @param {Bytes} [list] */
function tabbed(name, current, list) {
  const links = Array.from(tabs, ([key, { title, unread }]) =>
    h("a", { href: href("account", name, key), ariaCurrent: key === current ? "page" : null }, title, unread && badge(name, unread)));
  return [h("div.tabs", links), tabs.get(current).show(name, list)];
}

/** @param {Record<string, import("../resp.js").Reply>} stats FSTATS's reply */
function summary(stats) {
  const figure = (/** @type {string} */ field, one = field) => h("span", h("b", whole(stats[field])), " ", stats[field] === 1 ? one : field);
  return h("div.summary",
    figure("posts", "post"), stats.received > 0 && figure("received"), figure("followers", "follower"), figure("following"),
    stats.suspended === 1 && tag("Suspended", "bad"), stats.private === 1 && tag("Private", "warn"),
    stats.active === 1 ? tag("Active reader", "good") : tag("No inbox in memory"), tag(`Fan-out: ${stats.delivery}`));
}

/** @param {Bytes} name @param {string[]} options */
function badge(name, options) {
  const element = h("span.badge", { title: "Unread" });
  run("FUNREAD", name, ...options).then(
    (n) => fill(element, n > 0 && (n < mostUnread ? n : "999+")),
    () => element.remove()); // the page below it says what is wrong
  return element;
}

/** @param {import("../dom.js").Child[]} children */
const strip = (...children) => h("div.strip", children);

/** @param {Bytes} name @param {Bytes} [list] */
function timeline(name, list) {
  return [
    list && strip(h("span", "The list “", nameText(list), "”"), h("a", { href: href("account", name) }, "Back to home")),
    entryPages(["FTIMELINE", name, ...(list ? ["LIST", list] : [])], "BEFORE", name,
      empty("This timeline is empty", "They follow nobody with a post for them, or nothing is stored under this name.")),
  ];
}

/** @param {Bytes} name */
function ranked(name) {
  return [
    strip("By the built-in formula", h("a", { href: href("ranking", name) }, "Try another")),
    entryPages(["FRANK", name], "CURSOR", name, empty("There is nothing to rank", "Their timeline is empty.")),
  ];
}

/** @param {Bytes} name */
function top(name) {
  return [
    strip("This feed's most engaged-with posts of the last day"),
    entryPages(["FTOP", name, "AS", name], "CURSOR", name, empty("No posts in the last day")),
  ];
}

/** @param {Bytes} name */
function profile(name) {
  const pins = async () => (await run("FPOSTS", name, "AS", name, "PINNED", "WITHCOUNTS", "EXPAND")).at(-1)
    .map((entry) => h("div.pinned", h("p.context", "Pinned"), entryView(entry, name)));
  return [cachedProfile(name), later(pins), entryPages(["FPOSTS", name, "AS", name], "BEFORE", name, empty("No posts yet"))];
}

/** @param {Bytes} name whose string PROFILES would send */
const cachedProfile = (name) => h("div.cached", prefixed("profile keys", "user:", async (prefix) => {
  const value = await run("GET", prefix + name);
  return value === null ? h("p.note", "No profile is cached at ", h("code", nameText(prefix + name)), ".") : profileFields(value);
}));

/** @param {Bytes} value which is shown by field if it is a JSON object */
function profileFields(value) {
  // As a JavaScript number, an id of 64 bits would be rounded.
  const asWritten = (_, v, written) => (typeof v === "number" ? JSON.rawJSON(written.source) : v);
  let parsed;
  try {
    parsed = JSON.parse(toText(value), asWritten);
  } catch {
    return body(value); // also in a browser without rawJSON
  }
  if (!/^\s*\{\s*"/.test(value)) return body(value);
  return definitions(Object.entries(parsed).map(([field, v]) => [field, body(fromText(typeof v === "string" ? v : JSON.stringify(v)))]));
}

/** @param {Bytes} name */
function notifications(name) {
  const group = ([verb, object, count, actors, time, state]) => h("article.entry",
    avatar(actors[0] ?? verb),
    h("div.content",
      h("p", accountLinks(actors), count > actors.length && ` and ${plural(count - actors.length, "other")}`),
      h("footer", tag(toText(verb)), object === name ? accountLink(name) : postLink(object, name), when(time), state === "unseen" ? tag(state, "good") : h("span", state))));
  return paged(async (cursor) => {
    const [older, , groups] = await run("FNOTIFICATIONS", name, ...(cursor ? ["BEFORE", cursor] : []));
    return [older, groups.map(group)];
  }, empty("No notifications"));
}
