// The plot of the data behind an edge: a circle for each cell of a grid, with its count as area.

const PLOT = { width: 340, height: 300, letter: 6, longestLabel: 13 };

function shape(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const transposed = (rows) => rows[0].map((_, j) => rows.map((row) => row[j]));
const cut = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
const widest = (ticks) =>
  PLOT.letter * Math.max(0, ...ticks.map(([, label]) => Math.min(label.length, PLOT.longestLabel)));

// Places run over the bins. Missing cells get a strip of their own, before the first bin.
function ruler(axis, hasMissing, from, to) {
  const strip = hasMissing ? Math.sign(to - from) * Math.max(26, Math.abs(to - from) / (axis.size + 3)) : 0;
  const step = (to - from - strip) / axis.size;
  const at = (place) => (place === axis.size ? from + strip / 2 : from + strip + (place + 0.5) * step);
  return { at, step: Math.abs(step), room: Math.min(Math.abs(step), Math.abs(strip) || Infinity), strip };
}

// Pools neighbouring bins of a measurement until each has enough rows for a steady average.
function averages(counts, across, up) {
  const rows = counts.slice(0, across.size).map((row) => row.slice(0, up.size));
  const enough = across.discrete ? 1 : Math.max(10, sum(rows.flat()) / 40);
  const pools = [];
  rows.forEach((row, i) => {
    if (!pools.length || pools.at(-1).n >= enough) pools.push({ n: 0, x: 0, y: 0 });
    const pool = pools.at(-1);
    pool.n += sum(row);
    pool.x += i * sum(row);
    pool.y += sum(row.map((count, j) => j * count));
  });
  return pools.filter(({ n }) => n >= enough / 2).map(({ n, x, y }) => [x / n, y / n]);
}

// Gives the plot and its caption. The target is upright, unless only the source has an average.
function edgePlot(across, up, counts) {
  const rank = (axis) => axis.ordered + !axis.discrete;
  if (!up.ordered && rank(across) > rank(up)) [across, up, counts] = [up, across, transposed(counts)];
  const missing = [sum(counts.at(-1)) > 0, sum(counts.map((row) => row.at(-1))) > 0];
  const [xTicks, yTicks] = [across, up].map((axis, side) =>
    missing[side] ? [...axis.ticks, [axis.size, "missing"]] : axis.ticks,
  );
  const left = 28 + widest(yTicks);
  const slanted = missing[0] || widest(xTicks) * xTicks.length > 0.9 * (PLOT.width - left);
  const [right, top, bottom] = [PLOT.width - 14, 6, PLOT.height - 40];
  const height = PLOT.height + (slanted ? 0.7 * widest(xTicks) : 0);
  const [x, y] = [ruler(across, missing[0], left, right), ruler(up, missing[1], bottom, top)];
  const svg = shape(document.createDocumentFragment(), "svg", {
    viewBox: `0 0 ${PLOT.width} ${height}`,
    role: "img",
    "aria-label": `${up.name} against ${across.name}`,
  });

  shape(svg, "rect", { class: "strip", x: left, y: top, width: x.strip, height: bottom - top });
  shape(svg, "rect", { class: "strip", x: left, y: bottom + y.strip, width: right - left, height: -y.strip });
  shape(svg, "path", { class: "frame", d: `M${left} ${top}V${bottom}H${right}` });
  for (const [place, label] of xTicks) {
    shape(svg, "path", { class: "frame", d: `M${x.at(place)} ${bottom}v4` });
    const transform = `translate(${x.at(place) + 3 * slanted} ${bottom + 15 - 2 * slanted}) rotate(${-45 * slanted})`;
    shape(svg, "text", { transform, "text-anchor": slanted ? "end" : "middle" }, cut(label, PLOT.longestLabel));
  }
  for (const [place, label] of yTicks) {
    shape(svg, "path", { class: "frame", d: `M${left} ${y.at(place)}h-4` });
    shape(svg, "text", { x: left - 6, y: y.at(place) + 4, "text-anchor": "end" }, cut(label, PLOT.longestLabel));
  }
  const title = (axis) => cut(axis.name, 30) + (axis.logarithmic ? " (log scale)" : "");
  const middle = { class: "name", "text-anchor": "middle" };
  shape(svg, "text", { ...middle, x: (left + right) / 2, y: height - 6 }, title(across));
  shape(svg, "text", { ...middle, transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)` }, title(up));

  const most = Math.max(...counts.flat());
  const largest = Math.min(Math.max(0.48 * Math.min(x.room, y.room), 0.6 * Math.min(x.step, y.step, 16)), 36);
  counts.forEach((row, i) =>
    row.forEach((count, j) => {
      if (!count) return;
      const r = Math.max(largest * Math.sqrt(count / most), 1.2);
      const kind = i === across.size || j === up.size ? "cell missing" : "cell";
      const circle = shape(svg, "circle", { class: kind, cx: x.at(i), cy: y.at(j), r });
      shape(circle, "title", {}, `${count.toLocaleString("en")} of ${sum(row).toLocaleString("en")} in this column`);
    }),
  );
  const caption = ["A circle's area is the number of observations."];
  if (up.ordered) {
    const points = averages(counts, across, up).map(([i, j]) => [x.at(i), y.at(j)]);
    if (across.ordered) shape(svg, "polyline", { class: "average", points: points.join(" ") });
    for (const [cx, cy] of points) shape(svg, "circle", { class: "average", cx, cy, r: 2.5 });
    caption.push("Black marks the averages.");
  }
  if (missing.includes(true)) caption.push("The grey strip holds missing and discounted cells.");
  caption.push("No other column is accounted for here, so the trend may differ from the edge's sign.");
  return [svg, caption.join(" ")];
}
