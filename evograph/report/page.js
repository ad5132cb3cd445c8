"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const compare = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    if (!heading.classList.contains("number")) {
      return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    }
    if (!a.dataset.value || !b.dataset.value) return !a.dataset.value - !b.dataset.value;
    const [x, y] = [a, b].map((cell) => Number(cell.dataset.value.replace("inf", "Infinity")));
    return sign * ((x > y) - (x < y));
  };
  all("th", table).forEach((other) => (other.ariaSort = null));
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
}

// A node's class, such as "n3", is also on each edge at it, in the drawing and in the table.
const { edges, axes } = JSON.parse(one("#explorer").dataset.evidence);
const [leastProbability, mostEdges] = all("#filters input");
let focused = null;

function linkEdges() {
  const byEnds = new Map(edges.map((edge) => [edge.ends.join(" "), edge]));
  edges.forEach((edge) => (edge.parts = []));
  for (const part of all("#drawing .edge, #edges tr[class]")) {
    const edge = byEnds.get([...part.classList].slice(-2).join(" "));
    edge.parts.push(part);
    part.onclick = () => {
      select(edge);
      one("#selected").scrollIntoView({ block: "nearest" });
    };
    if (part.matches("tr")) {
      part.tabIndex = 0;
      part.onfocus = () => select(edge);
    } else {
      // A thin line is hard to hit, so a wide one lies under it, and lights up when chosen.
      part.prepend(shape(part, "path", { class: "halo", d: part.querySelector("path").getAttribute("d") }));
    }
  }
}

function filter() {
  const passing = edges.filter(
    ({ probability }, rank) => (probability ?? 1) >= leastProbability.valueAsNumber && rank < mostEdges.valueAsNumber,
  );
  const kept = new Set(passing);
  const shown = new Set(passing.filter(({ ends }) => !focused || ends.includes(focused)));
  for (const edge of edges) {
    for (const part of edge.parts) {
      part.classList.toggle("gone", !(part.matches("tr") ? shown : kept).has(edge));
      part.classList.toggle("faded", !shown.has(edge));
    }
  }
  const near = new Set([focused, ...[...shown].flatMap(({ ends }) => ends)]);
  const isNarrowed = Boolean(focused) || shown.size < edges.length;
  all("#drawing .node").forEach((node) => node.classList.toggle("faded", isNarrowed && !near.has(node.classList[1])));
  for (const slider of [leastProbability, mostEdges]) slider.previousElementSibling.value = slider.value;
  one("#shown").value = `Edges shown: ${shown.size} of ${edges.length}`;
  one("#all-edges").disabled = !isNarrowed;
}

function showAll() {
  [focused, leastProbability.value, mostEdges.value] = [null, 0, edges.length];
  filter();
}

function select(edge) {
  all(".chosen").forEach((part) => part.classList.remove("chosen"));
  edge.parts.forEach((part) => part.classList.add("chosen"));
  const [title, verdict, frame, caption] = one("#selected").children;
  const [picture, words] = edge.counts
    ? edgePlot(...edge.ends.map((key) => axes[key]), edge.counts)
    : ["", "There are no rows to plot: this page was made from a saved result or from covariances."];
  [title.textContent, verdict.textContent, caption.textContent] = [edge.title, edge.verdict, words];
  frame.replaceChildren(picture);
}

// A factor of 0 fits the whole drawing into its frame.
function zoom(frame, factor) {
  const picture = frame.firstElementChild;
  const { width, height } = picture.viewBox.baseVal;
  const fitted = Math.min(frame.clientWidth, (0.84 * innerHeight * width) / height, 1.6 * width);
  const [x, y] = [frame.clientWidth / 2, frame.clientHeight / 2];
  const [left, top] = [frame.scrollLeft + x, frame.scrollTop + y];
  picture.style.width = `${factor ? factor * picture.getBoundingClientRect().width : fitted}px`;
  picture.style.maxWidth = factor ? "none" : "100%";
  frame.scrollTo(factor * left - x, factor * top - y);
}

addEventListener("DOMContentLoaded", () => {
  all("th").forEach((heading) => (heading.onclick = () => sortBy(heading)));
  if (edges.length) {
    linkEdges();
    mostEdges.max = edges.length;
    leastProbability.parentElement.hidden = edges[0].probability === null;
    one("#filters").oninput = filter;
    one("#all-edges").onclick = showAll;
    one("aside").hidden = false;
    showAll();
    select(edges[0]);
  }
  const drawing = one("#drawing");
  if (!drawing) return;
  drawing.onclick = ({ target }) => {
    if (target.closest(".edge")) return;
    focused = target.closest(".node")?.classList[1];
    filter();
  };
  for (const button of all("#zoom button")) {
    button.onclick = () => zoom(drawing, Number(button.dataset.factor));
  }
  one("#zoom").hidden = false;
  zoom(drawing, 0);
});
