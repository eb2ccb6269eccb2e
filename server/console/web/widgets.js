// The parts that every view is made of, with their loading, empty and error states.

import { fromText, toName } from "./bytes.js";
import { hasCode } from "./client.js";
import { fill, h } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./bytes.js").Bytes} Bytes */

/** @param {string} title @param {Child} [note] */
export const heading = (title, note) => h("header.heading", h("h1", title), note && h("p", note));

/** @param {Child} title @param {Child[]} children */
export const card = (title, ...children) => h("section.card", h("h2", title), children);

/** @param {string} text @param {"good" | "warn" | "bad" | "plain"} [tone] */
export const tag = (text, tone = "plain") => h(`span.tag.${tone}`, text);

/** @param {string} title @param {Child} [hint] */
export const empty = (title, hint) => h("div.empty", h("strong", title), hint && h("p", hint));

/** @param {[string, Child][]} rows of which those without a value are left out */
export const definitions = (rows) => h("dl.definitions", rows.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", value)]));

/** @param {string[]} columns @param {Child[][]} rows */
export const table = (columns, rows) => h("div.scrolls", h("table",
  h("thead", h("tr", columns.map((column) => h("th", column)))),
  h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell)))))));

export const loading = () => h("div.loading", { role: "status", ariaLabel: "Loading" }, h("i"), h("i"), h("i"));

/** @param {Error} error @param {() => void} [retry] */
export function failure(error, retry) {
  const forbidden = hasCode(error, "NOPERM");
  return h(forbidden ? "div.failure.forbidden" : "div.failure", { role: "alert" },
    h("strong", forbidden ? "Your user may not see this" : "This could not be loaded"),
    h("p", error.message),
    retry && !forbidden && h("button", { type: "button", onclick: retry }, "Try again"));
}

/**
 * A box that shows what load gives, once it has.
 * @param {() => Promise<Child>} load
 */
export function later(load) {
  const box = h("div.later");
  const attempt = () => {
    fill(box, loading());
    load().then((content) => fill(box, content), (error) => fill(box, failure(error, attempt)));
  };
  attempt();
  return box;
}

/**
 * A list that reads one more page at each click.
 * @param {(cursor: Bytes | null) => Promise<[next: Bytes | null, items: Child[]]>} read
 * @param {Child} whenEmpty
 */
export function paged(read, whenEmpty) {
  const page = (/** @type {Bytes | null} */ cursor) => later(async () => {
    const [next, items] = await read(cursor);
    if (!cursor && !next && items.length === 0) return whenEmpty;
    const more = h("button.more", { type: "button", onclick: () => more.replaceWith(page(next)) }, "Show more");
    return [items, next && more];
  });
  return page(null);
}

/**
 * A text box for a name or id. Unless it is edited, it gives back the bytes that it was given, which may be no text.
 * @param {string} label @param {Bytes} [value]
 * @returns {HTMLInputElement & {bytes: () => Bytes}}
 */
export function nameInput(label, value = "") {
  const input = h("input", { type: "text", placeholder: label, ariaLabel: label, value: toName(value), autocapitalize: "off", spellcheck: false });
  const shown = input.value;
  return Object.assign(input, { bytes: () => (input.value === shown ? value : fromText(input.value)) });
}

/** @param {string} selector @param {() => void} submit @param {Child[]} children */
export const form = (selector, submit, ...children) => h(selector, {
  onsubmit(/** @type {SubmitEvent} */ event) {
    event.preventDefault();
    submit();
  },
}, children);

/**
 * A form of one text box and a button.
 * @param {string} label @param {string} action @param {Bytes | undefined} value @param {(value: Bytes) => void} submit
 */
export function ask(label, action, value, submit) {
  const input = nameInput(label, value);
  return form("form.ask", () => submit(input.bytes()), input, h("button.primary", action));
}

/**
 * Shows what depends on a prefix that only the app knows. The browser remembers what was typed.
 * @param {string} names what the prefix is of @param {Bytes} usual @param {(prefix: Bytes) => Promise<Child>} load
 */
export function prefixed(names, usual, load) {
  const box = h("div"), label = `Prefix of ${names}`;
  const show = (/** @type {Bytes} */ prefix) => fill(box, later(() => load(prefix)),
    h("details.prefix", h("summary", "Change the prefix"), ask(label, "Use", prefix, (typed) => {
      localStorage.setItem(label, typed);
      show(typed);
    })));
  return show(localStorage.getItem(label) ?? usual);
}
