// Sorts a table when a heading is clicked. The page is complete without it.
"use strict";

function sortBy(heading) {
  const figures = heading.classList.contains("figure");
  const order = heading.getAttribute("aria-sort");
  const descending = order ? order === "ascending" : figures;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const cell = (row) => row.cells[heading.cellIndex];
  const value = (row) => Number(cell(row).dataset.value ?? -Number.MAX_VALUE);
  const compare = figures
    ? (a, b) => value(a) - value(b)
    : (a, b) => cell(a).textContent.localeCompare(cell(b).textContent, "en", { numeric: true });
  const body = heading.closest("table").tBodies[0];
  body.append(...[...body.rows].sort((a, b) => (descending ? compare(b, a) : compare(a, b))));
}

for (const heading of document.querySelectorAll("th")) {
  if (heading.closest("table").rows.length < 3) continue;
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  heading.append(button);
}
