"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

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
function focusOn(key) {
  const edges = all("#drawing .edge").filter((edge) => edge.classList.contains(key));
  const near = new Set([key, ...edges.flatMap((edge) => [...edge.classList])]);
  for (const part of all("#drawing .node, #drawing .edge")) {
    const kept = part.matches(".node") ? near.has(part.classList[1]) : edges.includes(part);
    part.classList.toggle("faded", Boolean(key) && !kept);
  }
  all("#edges tr[class]").forEach((row) => (row.hidden = key && !row.classList.contains(key)));
  document.getElementById("all-edges").hidden = !key;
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

all("th").forEach((heading) => (heading.onclick = () => sortBy(heading)));
document.getElementById("all-edges").onclick = () => focusOn(null);

const drawing = document.getElementById("drawing");
if (drawing) {
  drawing.onclick = (event) => focusOn(event.target.closest(".node")?.classList[1]);
  for (const button of all("#zoom button")) {
    button.onclick = () => zoom(drawing, Number(button.dataset.factor));
  }
  document.getElementById("zoom").hidden = false;
  zoom(drawing, 0);
}
