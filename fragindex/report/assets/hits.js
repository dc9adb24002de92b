// The page: choosing a query, the map, the table and the chosen hit. Users' text only ever becomes text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const blocksOf = (kind) =>
  new Map([...document.querySelectorAll(`script[data-${kind}]`)].map((one) => [JSON.parse(one.dataset[kind]), one]));
const queries = blocksOf("query"), targets = blocksOf("target");
const settings = JSON.parse(blocksOf("settings").get("").textContent);
const PAGE = 200, LANES = 14; // rows added to the table at a time; of the map

const significant = (hit) => hit.evalue <= settings.significant;
const fixed = (value, digits) => (value === null ? "" : value.toFixed(digits));
const evalueText = (value) => (value < 0.001 ? value.toExponential(1) : String(Number(value.toPrecision(2))));
const about = (hit) => [hit.tdescription, hit.tlabelname, hit.taxname].filter(Boolean).join("; ");
const nameOf = (hit) =>
  hit.target + (hit.others.length ? ` +${hit.others.length}` : "") + (hit.range > 1 ? ` (range ${hit.range})` : "");

const COLUMNS = [
  { name: "target", key: (hit) => hit.target, text: nameOf, words: true },
  { name: "E-value", key: (hit) => hit.evalue, text: (hit) => evalueText(hit.evalue) },
  { name: "prob", key: (hit) => hit.prob, text: (hit) => fixed(hit.prob, 2), falling: true },
  { name: "TM", key: (hit) => hit.alntmscore ?? -1, text: (hit) => fixed(hit.alntmscore, 2), falling: true },
  { name: "id%", key: (hit) => hit.fident, text: (hit) => fixed(100 * hit.fident, 0), falling: true },
  { name: "in query", key: (hit) => hit.qstart, text: (hit) => `${hit.qfirst}–${hit.qlast}` },
  { name: "in target", key: (hit) => hit.tstart, text: (hit) => `${hit.tfirst}–${hit.tlast}` },
  { name: "label", key: (hit) => hit.tlabel ?? "", text: (hit) => hit.tlabel ?? "", words: true },
  { name: "description", key: about, text: about, words: true },
];
const state = { query: null, hits: [], listed: [], chosen: null, column: COLUMNS[1], falling: false };

function add(parent, tag, attributes = {}, text = "") {
  const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

function showSuperposition(target, hit) {
  byId("viewer").hidden = false;
  const problem = drawSuperposition(byId("viewer"), state.query, target, hit, byId("only-aligned").checked);
  byId("viewer").hidden = byId("legend").hidden = Boolean(problem);
  Object.assign(byId("no-viewer"), { hidden: !problem, textContent: problem });
}

function showHit(hit) {
  state.chosen = hit;
  for (const one of document.querySelectorAll("[data-hit]")) {
    one.classList.toggle("chosen", Number(one.dataset.hit) === hit?.place);
  }
  byId("detail").hidden = !hit;
  if (!hit) return;
  const target = readChain(targets.get(hit.target));
  const others = hit.others.length ? `Same sequence: ${hit.others.join(", ")}` : "";
  byId("target-name").textContent = hit.target + (hit.range > 1 ? `, range ${hit.range}` : "");
  byId("target-about").textContent = [hit.tlabel, about(hit), others].filter(Boolean).join(" · ");
  byId("scores").textContent = `E-value ${evalueText(hit.evalue)} · ${hit.bits} bits` + (hit.rmsd === null ? "" :
    ` · RMSD ${fixed(hit.rmsd, 1)} Å · lDDT ${fixed(hit.lddt, 2)}` +
    `\nTM-score ${fixed(hit.qtmscore, 2)} by query, ${fixed(hit.ttmscore, 2)} by target`);
  byId("alignment").textContent = alignmentText(state.query, target, hit);
  // After the next frame, so that the table and the arrow keys never wait for WebGL.
  requestAnimationFrame(() => setTimeout(() => state.chosen === hit && showSuperposition(target, hit)));
}

function marks(hit) {
  const classes = ["hit", significant(hit) ? "" : "doubtful", hit === state.chosen ? "chosen" : ""];
  return { "data-hit": hit.place, class: classes.join(" ") };
}

function drawAxis(map, x) {
  const { ids } = state.query, step = [5, 10, 20, 50, 100, 200, 500, 1000, 5000].find((n) => x(n) > 60) ?? 10000;
  add(map, "rect", { class: "axis", x: 0, y: 15, width: x(ids.length), height: 3 });
  for (let n = 0; x(ids.length - n) > 45; n = n ? n + step : step - 1) {
    add(map, "rect", { class: "axis", x: x(n), y: 2, width: 1, height: 14 });
    add(map, "text", { x: x(n) + 4, y: 11 }, ids[n]);
  }
}

// The best hits first, each in the highest lane that has room, so that one domain's hits do not hide another's.
function drawMap() {
  const map = byId("map"), lanes = [];
  const x = (residues) => (residues * map.clientWidth) / state.query.ids.length;
  map.replaceChildren();
  drawAxis(map, x);
  for (const hit of [...state.listed].sort((a, b) => a.evalue - b.evalue)) {
    let lane = lanes.findIndex((others) => others.every((one) => one.qend < hit.qstart || hit.qend < one.qstart));
    if (lane < 0 && lanes.length === LANES) continue;
    if (lane < 0) lane = lanes.push([]) - 1;
    lanes[lane].push(hit);
    const box = { x: x(hit.qstart - 1), y: 22 + 6 * lane, width: x(hit.qend - hit.qstart + 1), height: 4.5 };
    const title = `${nameOf(hit)} ${hit.tlabel ?? ""} ${hit.qfirst}–${hit.qlast}, E-value ${evalueText(hit.evalue)}`;
    add(add(map, "rect", { ...box, ...marks(hit) }), "title", {}, title);
  }
  map.setAttribute("height", 22 + 6 * lanes.length);
}

function addRows() {
  const body = byId("hits").tBodies[0];
  for (const hit of state.listed.slice(body.rows.length, body.rows.length + PAGE)) {
    const row = add(body, "tr", marks(hit));
    for (const { text, words } of COLUMNS) add(row, "td", words ? { title: text(hit) } : { class: "number" }, text(hit));
  }
}

function countText() {
  const { hits, listed, query } = state, hidden = query.hidden.toLocaleString("en");
  if (!hits.length) return "Nothing is under the cut-off.";
  return `${listed.length} of ${hits.length} rows` + (query.hidden ? `; ${hidden} more hits are not in this page` : "");
}

function listHits() {
  const words = byId("filter").value.toLowerCase().split(/\s+/), { key } = state.column;
  const wanted = (hit) =>
    words.every((word) => hit.words.includes(word)) && (significant(hit) || !byId("only-significant").checked);
  const order = (a, b) => ((key(a) > key(b)) - (key(a) < key(b))) * (state.falling ? -1 : 1);
  state.listed = state.hits.filter(wanted).sort(order);
  for (const column of COLUMNS) {
    column.heading.ariaSort = column === state.column ? (state.falling ? "descending" : "ascending") : "none";
  }
  byId("count").textContent = countText();
  byId("hits").tBodies[0].replaceChildren();
  byId("scroller").scrollTop = 0;
  addRows();
  drawMap();
}

function showQuery(name) {
  const block = queries.get(name), query = (state.query = readChain(block));
  state.hits = query.rows.map((row, place) => {
    const hit = Object.fromEntries(settings.columns.map((column, n) => [column, row[n]]));
    return { ...hit, place, words: [hit.target, hit.tlabel, about(hit), ...hit.others].join(" ").toLowerCase() };
  });
  byId("query-name").textContent = name;
  byId("query-about").textContent = [block.dataset.about, query.description].filter(Boolean).join(" · ");
  byId("verdicts").replaceChildren();
  for (const sentence of query.verdicts) add(byId("verdicts"), "p", {}, sentence);
  listHits();
  showHit(state.listed.find((hit) => hit.target !== name) ?? state.listed[0]);
}

function listQueries() {
  const word = byId("query-filter").value.toLowerCase();
  const names = [...queries.keys()].filter((name) => name.toLowerCase().includes(word));
  byId("queries").replaceChildren(...names.map((name) => new Option(`${name}: ${queries.get(name).dataset.about}`, name)));
  if (names.length) showQuery(names[0]);
}

function sortBy(column) {
  Object.assign(state, { column, falling: column === state.column ? !state.falling : Boolean(column.falling) });
  listHits();
}

function stepThrough(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], place = state.listed.indexOf(state.chosen) + step;
  if (!state.listed[place]) return;
  event.preventDefault();
  showHit(state.listed[place]);
  byId("hits").tBodies[0].rows[place]?.scrollIntoView({ block: "nearest" });
}

for (const column of COLUMNS) {
  column.heading = add(byId("hits").tHead.rows[0], "th", column.words ? {} : { class: "number" }, column.name);
  column.heading.onclick = () => sortBy(column);
}
byId("hits").onclick = byId("map").onclick = ({ target }) => {
  const chosen = target.closest("[data-hit]");
  if (chosen) showHit(state.hits[chosen.dataset.hit]);
};
byId("scroller").onscroll = ({ target }) => target.scrollTop + 2 * target.clientHeight > target.scrollHeight && addRows();
byId("scroller").onkeydown = stepThrough;
byId("filter").oninput = byId("only-significant").onchange = listHits;
byId("only-aligned").onchange = () => showHit(state.chosen);
byId("query-filter").oninput = listQueries;
byId("queries").onchange = ({ target }) => showQuery(target.value);
byId("chooser").hidden = queries.size < 2;
addEventListener("resize", drawMap);
listQueries();
