import { toText } from "../bytes.js";
import { run } from "../client.js";
import { fill, h } from "../dom.js";
import { plural, whole } from "../format.js";
import { accountRow } from "../names.js";
import { go } from "../routes.js";
import { card, empty, form, heading, nameInput, paged, prefixed } from "../widgets.js";

/** @typedef {import("../bytes.js").Bytes} Bytes */

const namesShown = 36;
const namesPerScan = 1000; // the most that FSCAN looks at in one call
const scansPerClick = 50; // so that a rare name among millions does not keep the server busy unasked
const typingMs = 200;

export function searchView() {
  const input = nameInput("Name of a user or feed"), results = h("div");
  const search = () => fill(results, matches(input.bytes()));
  let timer;
  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, typingMs);
  };
  search();
  return [
    heading("Account", "See what a reader sees. Looking changes nothing of theirs."),
    form("form.ask", () => go("account", input.bytes()), input, h("button.primary", "Open")),
    h("div.columns", card("Names", results), h("aside", card("Trending hashtags", prefixed("hashtags", "#", trends)))),
  ];
}

/** @param {Bytes} part */
function matches(part) {
  const pattern = `*${part.replace(/[*?[\]\\]/g, "\\$&")}*`;
  const none = part ? empty("No name contains that", "Upper and lower case differ.") : empty("No accounts yet", "A name appears with its first post or follow.");
  return paged(async (cursor) => {
    const found = [];
    for (let scans = 0; cursor !== "0" && found.length < namesShown && scans < scansPerClick; scans++) {
      const [next, names] = await run("FSCAN", cursor ?? "0", "MATCH", pattern, "COUNT", part ? namesPerScan : namesShown);
      found.push(...names);
      cursor = next;
    }
    const next = cursor === "0" ? null : cursor;
    if (found.length > 0) return [next, [h("div.names", found.map((name) => accountRow(name)))]];
    return [next, next ? [h("p.note", `None of these ${plural(scansPerClick * namesPerScan, "name")} contains “${toText(part)}”.`)] : []];
  }, none);
}

/** @param {Bytes} prefix */
async function trends(prefix) {
  const rows = (await run("FTRENDS", prefix, "COUNT", 8)).map(([feed, authors, before]) =>
    accountRow(feed, `${plural(authors, "author")}, ${authors < before ? "−" : "+"}${whole(Math.abs(authors - before))}`));
  return rows.length > 0 ? rows : h("p.note", `No feed whose name starts with ${toText(prefix)} is on the rise.`);
}
