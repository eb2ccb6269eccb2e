// A live chart of samples, drawn by uPlot, with a legend that gives the latest values or those under the pointer.

import { fill, h, styled } from "./dom.js";

/** @typedef {import("./samples.js").Sample} Sample */
/** @typedef {{label: string, color: string, dashed?: boolean, value: (sample: Sample) => number | null}} Series */
/**
 * @typedef {object} Spec
 * @property {string} title
 * @property {string} unit
 * @property {Series[]} series
 * @property {(n: number) => string} format
 * @property {"stacked" | "log"} [shape] plain lines if not given
 * @property {number[]} [steps] the distances that the grid's lines may have
 * @property {(latest: Sample) => string} [footnote]
 */

const height = 168;
const leastSeconds = 15; // the time axis starts this wide, and grows with the samples
const font = "11px Inter, system-ui, sans-serif";

/**
 * @param {Spec} spec
 * @param {AbortSignal} signal ends the chart
 * @returns {{element: HTMLElement, draw: (samples: Sample[]) => void}}
 */
export function chart(spec, signal) {
  const area = h("div.plot", { role: "img", ariaLabel: `Chart of ${spec.title.toLowerCase()}` });
  const footnote = h("p.footnote"), figures = spec.series.map(() => h("b"));
  const legend = h("ul.legend", spec.series.map((series, i) =>
    h("li", styled(h(series.dashed ? "i.dashed" : "i"), "--color", series.color), series.label, figures[i])));
  /** @type {(number | null)[][]} */
  let values = spec.series.map(() => []);
  const showFigures = (/** @type {uPlot} */ { cursor }) => figures.forEach((figure, i) => {
    const value = values[i].at(cursor.idx ?? -1);
    fill(figure, value == null ? "–" : spec.format(value));
  });

  const plot = new uPlot({ ...options(spec, area), hooks: { setCursor: [showFigures] } }, [[], ...values], area);
  const resizes = new ResizeObserver(() => area.clientWidth > 0 && plot.setSize({ width: area.clientWidth, height }));
  resizes.observe(area);
  signal.addEventListener("abort", () => {
    resizes.disconnect();
    plot.destroy();
  });
  return {
    element: h("section.card.chart", h("h2", spec.title, h("small", spec.unit)), area, legend, footnote),
    draw(samples) {
      values = spec.series.map((series) => samples.map(series.value));
      plot.setData([samples.map(({ time }) => time), ...(spec.shape === "stacked" ? stack(values) : values)]);
      showFigures(plot);
      fill(footnote, spec.footnote?.(samples.at(-1)));
    },
  };
}

/** @param {(number | null)[][]} values */
function stack(values) {
  const sums = [];
  return values.map((series) => series.map((value, i) => (value === null ? null : (sums[i] = (sums[i] ?? 0) + value))));
}

/** @param {Spec} spec @param {HTMLElement} area whose style gives the colours of the present theme */
function options({ series, shape, format, steps }, area) {
  const axis = { font, stroke: () => getComputedStyle(area).color, ticks: { show: false } };
  const ago = (/** @type {number} */ seconds) => (seconds === 0 ? "now" : seconds % 60 ? `−${seconds} s` : `−${seconds / 60} min`);
  const powersOfTen = (_, min, max) => [10 ** Math.floor(Math.log10(min ?? 1)), 10 ** Math.floor(Math.log10(max ?? 100) + 1)];
  return {
    width: 300, height, padding: [8, 14, 0, 0], legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { size: 6 } },
    scales: {
      x: { time: false, range: (_, min, max) => [Math.min(min, max - leastSeconds), max] },
      y: shape === "log" ? { distr: 3, range: powersOfTen } : { range: (_, __, max) => [0, Math.max(1, max * 1.15)] },
    },
    axes: [{
      ...axis, size: 24, grid: { show: false }, space: 64, incrs: [5, 10, 15, 30, 60, 120, 300],
      splits: (_, __, min, max, step) => Array.from({ length: Math.floor((max - min) / step) + 1 }, (_, i) => max - i * step).reverse(),
      values: (_, splits) => splits.map((time) => ago(Math.round(splits.at(-1) - time))),
    }, {
      ...axis, size: 56, space: 34, grid: { width: 1, stroke: () => getComputedStyle(area).borderTopColor },
      ...(steps && { incrs: steps }),
      ...(shape === "log" && {
        splits: (_, __, min, max) => Array.from({ length: Math.round(Math.log10(max / min)) + 1 }, (_, i) => min * 10 ** i),
        filter: (_, splits) => splits,
      }),
      values: (_, splits) => splits.map(format),
    }],
    series: [{}, ...series.map(({ color, dashed }) => ({
      stroke: color, width: shape === "stacked" ? 1.25 : 1.75, dash: dashed ? [4, 4] : [], points: { show: false },
      fill: shape === "log" ? undefined : color + (shape === "stacked" ? "55" : "14"),
    }))],
    bands: shape === "stacked" ? series.slice(1).map((_, i) => ({ series: [i + 2, i + 1] })) : [],
  };
}
