"use strict";
// Laying out thousands of rows at each key would stall the page, so only the first matches are in the table.
const PAGE = 500;
const UNSUCCESSFUL = ["failed", "timeout", "out-of-memory", "not-started", "cancelled"];
const LARGEST_FIRST = ["attempts", "time", "memory"];

const element = id => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const jobs = data.jobs.map(([line, fields, attempts, time, memory, log, ...words]) => {
  const [state, host, reason, label] = words.map(index => data.words[index]);
  const name = label ? `name=${label} ${fields}` : fields;
  const failed = UNSUCCESSFUL.includes(state);
  const text = `${line} ${name} ${state} ${failed ? "failed" : ""} ${host} ${reason}`.toLowerCase();
  return { line, name, attempts, time, memory, log, state, host, reason, failed, text };
});
let order = { key: "line", sign: 1 };
let shown = PAGE;

function duration(millis) {
  if (millis < 10000) {
    return millis < 0 ? "" : (millis / 1000).toFixed(2) + "s";
  }
  const seconds = Math.round(millis / 1000);
  const parts = [[seconds / 3600, "h"], [seconds / 60 % 60, "m"], [seconds % 60, "s"]];
  return parts.filter(([amount]) => amount >= 1).map(([amount, unit]) => Math.floor(amount) + unit).join("");
}

function size(kb) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, kb)) / 10));
  return kb < 0 ? "" : Math.ceil(10 * kb / 1024 ** power) / 10 + "KMGT"[power];
}

function row(job) {
  const tr = document.createElement("tr");
  const texts = [job.line, job.name, job.state, job.attempts, job.host, duration(job.time), size(job.memory), job.reason];
  texts.forEach(text => { tr.insertCell().textContent = text; });
  tr.cells[2].className = "state " + job.state;
  if (job.log) {
    const log = tr.cells[1].appendChild(document.createElement("code"));
    log.textContent = job.log.startsWith("/") ? job.log : data.folder + job.log;
  }
  return tr;
}

function show() {
  const words = element("search").value.toLowerCase().split(/\s+/);
  const state = element("state").value;
  const found = jobs.filter(job => (!state || job.state === state || (state === "unsuccessful" && job.failed))
    && words.every(word => job.text.includes(word)));
  // A search for 42 matches many names too, and must not bury line 42 among them.
  const exact = found.findIndex(job => String(job.line) === element("search").value.trim());
  found.unshift(...found.splice(exact, exact < 0 ? 0 : 1));
  element("jobs").tBodies[0].replaceChildren(...found.slice(0, shown).map(row));
  element("found").textContent = `${found.length} of ${jobs.length}` + (found.length > shown ? `; the first ${shown} are shown` : "");
  element("more").hidden = found.length <= shown;
}

function showFromTop() {
  shown = PAGE;
  show();
}

function sortBy(button) {
  const key = button.dataset.sort;
  order = { key, sign: key === order.key ? -order.sign : LARGEST_FIRST.includes(key) ? -1 : 1 };
  const unknown = job => job[key] === -1 || job[key] === "";
  jobs.sort((a, b) => unknown(a) - unknown(b) || order.sign * ((a[key] > b[key]) - (a[key] < b[key])) || a.line - b.line);
  document.querySelectorAll("[aria-sort]").forEach(heading => heading.removeAttribute("aria-sort"));
  button.parentElement.setAttribute("aria-sort", order.sign > 0 ? "ascending" : "descending");
  showFromTop();
}

document.querySelectorAll("[data-sort]").forEach(button => button.addEventListener("click", () => sortBy(button)));
element("search").addEventListener("input", showFromTop);
element("state").addEventListener("change", showFromTop);
element("more").addEventListener("click", () => { shown += PAGE; show(); });
// After Back, a browser puts the old text into the search box only once the page is shown, and sends no event for it.
window.addEventListener("pageshow", () => setTimeout(() => (element("search").value || element("state").value) && show()));
show();
