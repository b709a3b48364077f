// Filters the findings. The page is complete without this, and it never makes markup from text.
"use strict";

const filters = document.getElementById("filters");
const showing = document.getElementById("showing");

const rows = Array.from(document.querySelectorAll(".findings tbody tr"), (element) => {
  const names = Array.from(element.querySelectorAll(".names li"));
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode.data);
  return { element, names, ...element.dataset, text: texts.join(" ").toLowerCase() };
});

function readChoice() {
  const choice = Object.fromEntries(new FormData(filters));
  return { ...choice, words: choice.search.toLowerCase().split(/\s+/) };
}

function fits(row, choice) {
  return (
    (!choice.severity || choice.severity.split(" ").includes(row.severity)) &&
    (!choice.status || choice.status === row.status) &&
    (!choice.change || choice.change === row.change) &&
    (!choice.target || row.names.some((name) => name.textContent === choice.target)) &&
    choice.words.every((word) => row.text.includes(word))
  );
}

// What is unknown or waived must not drop out of sight unnoticed.
function describe(left) {
  const notable = ["unknown", "waived"]
    .map((status) => [left.filter((row) => row.status === status).length, status])
    .filter(([count]) => count > 0)
    .map((pair) => pair.join(" "));
  const shown = `Showing ${rows.length - left.length} of ${rows.length}.`;
  return notable.length > 0 ? `${shown} The filter leaves out ${notable.join(" and ")}.` : shown;
}

function applyFilters() {
  const choice = readChoice();
  const left = [];
  for (const row of rows) {
    const shown = fits(row, choice);
    row.element.classList.toggle("filtered", !shown);
    if (!shown) {
      left.push(row);
      continue;
    }
    for (const name of row.names) {
      name.classList.toggle("filtered", !!choice.target && name.textContent !== choice.target);
    }
  }
  showing.textContent = describe(left);
}

filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
filters.querySelector("button").addEventListener("click", () => {
  filters.reset();
  applyFilters();
});
filters.hidden = false;
applyFilters();
