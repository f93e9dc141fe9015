"use strict";
// Laying out thousands of rows at each key would stall the page, so only the first matches are in the table.
const MOST_SHOWN = 500;
const body = document.querySelector("#jobs tbody");
const search = document.getElementById("search");
const jobs = Array.from(body.rows, row => ({
  row,
  text: Array.from(row.cells, cell => cell.textContent).join(" ").toLowerCase(),
}));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const found = jobs.filter(job => words.every(word => job.text.includes(word)));
  body.replaceChildren(...found.slice(0, MOST_SHOWN).map(job => job.row));
  document.getElementById("found").textContent = `${found.length} of ${jobs.length}`
    + (found.length > MOST_SHOWN ? `; the first ${MOST_SHOWN} are shown, so search for the rest` : "");
}

search.addEventListener("input", filter);
filter();
