import { fromText, toText } from "../bytes.js";
import { hasCode, run } from "../client.js";
import { fill, h } from "../dom.js";
import { entryView } from "../entries.js";
import { span } from "../format.js";
import { nameText } from "../names.js";
import { fields } from "../resp.js";
import { go, href } from "../routes.js";
import { empty, form, heading, later, nameInput } from "../widgets.js";

/** @typedef {import("../bytes.js").Bytes} Bytes */

const placesShown = 20, readersOffered = 5;
const builtIn = " "; // in an address, where an empty part would be left out
const examples = {
  "Hot": "engagement / (2 + age / 3600)^1.5",
  "Friends first": "(1 + 5 * affinity) * exp(-age / 86400)",
  "Conversations": 'count("replies") + 2 * count("quotes") - age / 7200',
  "Media, no reposts": 'isrepost ? 0 : prediction * (has("media") ? 3 : 1) * ln(2 + count("like"))',
  "Built-in": "",
};
const vocabulary = ["age", "behind", "prediction", "affinity", "engagement", 'count("kind")', 'has("label")', "following", "isreply", "isrepost"];

const figure = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

/** @type {import("../main.js").View} */
export function rankingView([name, given]) {
  const reader = nameInput("Name of a reader", name), results = h("section.card.flush");
  const expression = h("textarea", { rows: 3, spellcheck: false, autocapitalize: "off", placeholder: "Empty for the built-in formula" });
  expression.value = given === undefined ? examples.Hot : toText(given).trim();
  function rank() {
    const user = reader.bytes(), text = fromText(expression.value.trim());
    if (!user) return fill(results, empty("Name a reader", "Their timeline is then put in this expression's order."), someReaders(expression));
    history.replaceState(null, "", href("ranking", user, text || builtIn));
    fill(results, later(() => order(user, text)));
  }
  const use = (/** @type {string} */ example) => () => {
    expression.value = example;
    rank();
  };
  expression.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    rank();
  };
  rank();
  return [
    heading("Ranking", "Try an expression on a reader's timeline. Higher scores come first, and nothing is stored."),
    h("div.columns.aside-first", results, h("aside.sticky", form("form.card.ranking", rank,
      h("label", "Reader", reader), h("label", "Expression", expression), h("button.primary", "Rank"),
      h("h2", "Examples"),
      h("div.chips", Object.entries(examples).map(([title, example]) => h("button", { type: "button", onclick: use(example) }, title))),
      h("h2", "Inputs"),
      h("div.chips", vocabulary.map((word) => h("code", word))),
      h("p.note", "With arithmetic, comparisons, a ? b : c, ln, exp, sqrt, min and max. Times are in seconds.")))),
  ];
}

/** @param {HTMLTextAreaElement} expression */
function someReaders(expression) {
  const chips = h("div.chips.centred");
  const chip = (/** @type {Bytes} */ name) =>
    h("button", { type: "button", onclick: () => go("ranking", name, fromText(expression.value) || builtIn) }, nameText(name));
  run("FSCAN", 0, "COUNT", readersOffered).then(([, names]) => fill(chips, names.map(chip)), () => chips.remove()); // a name can still be typed
  return chips;
}

/** @param {Bytes} reader @param {Bytes} expression */
async function order(reader, expression) {
  const options = expression ? ["SCORE", expression] : [];
  let entries;
  try {
    [, entries] = await run("FRANK", reader, "COUNT", placesShown, ...options, "WITHCOUNTS", "EXPAND");
  } catch (error) {
    if (!hasCode(error, "ERR")) throw error;
    return h("div.failure", { role: "alert" }, h("strong", "The server refused this"), h("p", error.message));
  }
  if (entries.length === 0) return empty("There is nothing to rank", "This reader's timeline is empty.");
  // FEXPLAIN tells of the ranking only if it has one of FRANK's options, so COUNT is always there.
  const explanations = await Promise.all(entries.map(([id]) => run("FEXPLAIN", reader, id, "COUNT", placesShown, ...options)));
  return entries.map((entry, i) => h("div.ranked",
    h("div.place", h("span", `#${i + 1}`), h("strong", { title: "Score" }, number(fields(entry[4]).score))),
    h("div", entryView(entry, reader), inputs(explanations[i][2] ?? [], expression))));
}

/** @param {Bytes} text which may be inf or nan */
const number = (text) => (Number.isFinite(Number(text)) ? figure.format(Number(text)) : text);

/** @param {import("../resp.js").Reply[]} explained @param {Bytes} expression whose inputs stand out */
function inputs(explained, expression) {
  const { score, place, ...values } = fields(explained);
  const used = (/** @type {Bytes} */ input) => input.includes("(") || expression.split(/\W+/).includes(input);
  return h("ul.inputs", Object.entries(values).sort(([a], [b]) => used(b) - used(a)).map(([input, value]) =>
    h(used(input) ? "li.used" : "li", { title: value }, toText(input), " ", h("b", input === "age" || input === "behind" ? span(Number(value)) : number(value)))));
}
