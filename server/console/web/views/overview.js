import { toText } from "../bytes.js";
import { chart } from "../chart.js";
import { run } from "../client.js";
import { fill, h } from "../dom.js";
import { latency, short, size, span, whole } from "../format.js";
import { sampler } from "../samples.js";
import { card, empty, failure, heading, loading, table, tag } from "../widgets.js";

/** @typedef {import("../samples.js").Sample} Sample */

const teal = "#14a794", blue = "#4c86f0", amber = "#e39a1c", red = "#e5565b", violet = "#9a72ee", pink = "#dd68ad", grey = "#8a94a3";
const busiestShown = 6;

const sum = (/** @type {string[]} */ ...fields) => (/** @type {Sample} */ s) => fields.reduce((total, field) => total + s.level(field), 0);

/** @type {import("../chart.js").Series[]} */
const memoryUses = [
  { label: "Inboxes", color: teal, value: sum("inbox_bytes") },
  { label: "Posts", color: blue, value: sum("post_bytes", "body_bytes", "archive_cache_bytes") },
  { label: "Feeds", color: violet, value: sum("feed_bytes", "account_bytes") },
  { label: "Ranking", color: amber, value: sum("rank_bytes", "discovery_bytes") },
  { label: "Cache keys", color: pink, value: sum("used_memory_cache") },
  { label: "Clients", color: grey, value: sum("mem_clients_normal", "subscriber_bytes") },
];

/** @type {import("../chart.js").Spec[]} */
const charts = [{
  title: "Requests", unit: "a second", format: short,
  series: [
    { label: "Reads", color: teal, value: (s) => s.requests("read") },
    { label: "Writes", color: blue, value: (s) => s.requests("write") },
    { label: "Errors", color: red, value: (s) => s.rate("total_commands_failed") },
  ],
}, {
  title: "Latency", unit: "in the server", format: latency, shape: "log",
  series: [
    { label: "Read p50", color: teal, value: (s) => s.percentile("read", 0.5) },
    { label: "Read p99", color: teal, dashed: true, value: (s) => s.percentile("read", 0.99) },
    { label: "Write p50", color: blue, value: (s) => s.percentile("write", 0.5) },
    { label: "Write p99", color: blue, dashed: true, value: (s) => s.percentile("write", 0.99) },
  ],
}, {
  title: "Memory", unit: "by use", format: size, shape: "stacked", steps: Array.from({ length: 44 }, (_, i) => 2 ** i),
  series: memoryUses,
  footnote: (s) => `Storage and the runtime take the other ${size(Math.max(0, memoryUses.reduce((rest, use) => rest - use.value(s), s.level("used_memory"))))}.`,
}, {
  title: "Fan-out", unit: "posts a second", format: short, shape: "stacked",
  series: [
    { label: "Pushed", color: teal, value: (s) => s.rate("posts_pushed") },
    { label: "Queued", color: amber, value: (s) => s.rate("posts_queued") },
    { label: "Merged on read", color: violet, value: (s) => s.rate("posts_pulled") },
  ],
}, {
  title: "Backlogs", unit: "waiting", format: short, steps: Array.from({ length: 30 }, (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3)),
  series: [
    { label: "Fan-out queue", color: amber, value: sum("queue_depth") },
    { label: "Sweeps", color: violet, value: sum("sweep_backlog") },
    { label: "Live updates", color: teal, value: sum("live_update_backlog") },
    { label: "Archive rewrites", color: blue, value: sum("archive_rewrite_backlog") },
  ],
}];

/** The flags of INFO that call for someone's attention. */
const warnings = {
  loading: "This node is behind its cluster, and refuses reads.",
  writes_refused: "Writes are refused: the disk is nearly full, or failing.",
  deletes_refused: "Even deletes, blocks and erasures are refused.",
  archive_failing: "The archiver is failing, so old bodies stay on this disk. The log says why.",
};

/** @type {import("../main.js").View} */
export function overview(_, left) {
  const title = h("div"), alerts = h("div.alerts"), tiles = h("div.tiles"), commands = h("div"), members = h("div", loading());
  const plots = charts.map((spec) => chart(spec, left)), waiting = loading();
  const board = h("div", tiles, h("div.board",
    plots.map(({ element }) => element), card("Busiest commands", commands), h("section.card.wide", h("h2", "Cluster members"), members)));

  function update() {
    const { samples, error } = sampler, now = samples.at(-1);
    board.hidden = !now;
    waiting.hidden = Boolean(now || error);
    board.classList.toggle("stale", error !== null);
    fill(title, heading("Overview", now && [
      tag(error ? "Not live" : "Live", error ? "bad" : "good"),
      ` Feedline ${toText(now.info.feedline_version)} on port ${now.info.tcp_port}, up ${span(now.level("uptime_in_seconds"))}`]));
    fill(alerts, error && failure(error),
      Object.entries(warnings).filter(([flag]) => now?.level(flag)).map(([, text]) => h("div.failure", h("strong", text))));
    if (!now || error) return;
    fill(tiles, headlines(now).map(([name, value, note]) => h("div.card.tile", h("span", name), h("strong", value), h("small", note))));
    fill(commands, busiest(now));
    plots.forEach((plot) => plot.draw(samples));
    memberTable(now).then((content) => fill(members, content), (problem) => fill(members, failure(problem)));
  }
  sampler.addEventListener("change", update, { signal: left });
  update();
  return [title, alerts, waiting, board];
}

/** @param {Sample} s */
function headlines(s) {
  const known = (/** @type {number | null} */ value, /** @type {(n: number) => string} */ format) => (value === null ? "–" : format(value));
  const hits = s.rate("inbox_hits"), pages = hits + s.rate("inbox_misses");
  return [
    ["Requests", known(s.rate("total_commands_processed"), short), "a second"],
    ["Read latency", known(s.percentile("read", 0.5), latency), "median"],
    ["Active readers", whole(s.level("active_readers")), "with an inbox"],
    ["Inbox hits", pages > 0 ? `${Math.round((100 * hits) / pages)}%` : "–", "of timeline reads"],
    ["Memory", size(s.level("used_memory")), `of ${size(s.level("maxmemory"))}`],
    ["Clients", whole(s.level("connected_clients")), "connected"],
  ];
}

/** @param {Sample} s */
function busiest(s) {
  const rows = s.commands().slice(0, busiestShown).map(({ name, rate, mean }) => [h("code", name), short(rate), latency(mean)]);
  return rows.length > 0 ? table(["Command", "A second", "Mean"], rows) : empty("No commands just now", "The console's own are not counted.");
}

/** @param {Sample} s */
async function memberTable(s) {
  if (!s.level("cluster_enabled")) return h("p.note", "This is a single node. The members of a cluster are listed here, each with its role and state.");
  const members = await run("CLUSTER", "MEMBERS"), newest = Math.max(...members.map(({ applied }) => applied));
  const tones = { live: "good", loading: "warn", down: "bad" };
  return table(["Name", "Role", "State", "Address", "Entries behind", "Slots"], members.map((m) => [
    [h("b", toText(m.name)), m.name === s.info.cluster_node && h("span.note", " this node")],
    m.role, tag(m.state, tones[m.state]), toText(m.client), m.state === "down" ? "–" : whole(newest - m.applied), whole(m.slots),
  ]));
}
