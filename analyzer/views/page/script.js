// Sorts tables, switches between pictures, and thins out labels. The page can be read without it.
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
  heading.closest(".table").scrollTop = 0;
}

for (const heading of document.querySelectorAll("th")) {
  if (heading.closest("table").rows.length < 3) continue;
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  heading.append(button);
}

for (const choice of document.querySelectorAll(".choice")) {
  const [label, ...pictures] = choice.children;
  label.hidden = pictures.length < 2;
  const showChosen = () =>
    pictures.forEach((picture, index) => (picture.hidden = index !== label.control.selectedIndex));
  label.addEventListener("change", showChosen);
  // After Back, the browser restores the menu and tells nobody.
  addEventListener("pageshow", () => setTimeout(showChosen));
}

function cueWideTables() {
  for (const table of document.querySelectorAll(".table"))
    table.previousElementSibling.hidden = table.scrollWidth <= table.clientWidth;
}

// A picture stretches and its text does not, so only here is it known which labels have room.
function thinOutLabels() {
  const overlap = (a, b) =>
    a.left < b.right + 4 && b.left < a.right + 4 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
  for (const svg of document.querySelectorAll(".plot > svg")) {
    const kept = [];
    for (const [label, box] of [...svg.querySelectorAll(":scope > text")].map((one) => [
      one,
      one.getBoundingClientRect(),
    ])) {
      const fits = !kept.some((other) => overlap(box, other));
      label.style.visibility = fits ? "" : "hidden";
      if (fits) kept.push(box);
    }
  }
}

for (const fit of [cueWideTables, thinOutLabels]) {
  fit();
  addEventListener("resize", fit);
  matchMedia("print").addEventListener("change", fit);
}
