// Chains and alignments, from what the page stores of them.
"use strict";

function residueIds(numbering) {
  return numbering.split(" ").flatMap((piece) => {
    const [first, last] = piece.split("..").map(Number);
    return last === undefined ? [piece] : Array.from({ length: last - first + 1 }, (_, n) => String(first + n));
  });
}

function alphaCarbons({ first, steps }) {
  const data = new DataView(Uint8Array.from(atob(steps), (letter) => letter.charCodeAt(0)).buffer);
  const points = [...first];
  for (let at = 0; at < data.byteLength; at += 6) {
    points.push(points.at(-1).map((value, axis) => value + data.getInt16(at + 2 * axis, true)));
  }
  return points.map((point) => point.map((value) => value / 10));
}

function readChain(block) {
  const stored = JSON.parse(block.textContent);
  return { ...stored, ids: residueIds(stored.numbering), ca: alphaCarbons(stored) };
}

function moved(points, { u, t }) {
  return points.map(([x, y, z]) => t.map((shift, n) => u[3 * n] * x + u[3 * n + 1] * y + u[3 * n + 2] * z + shift));
}

function distance(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

// For each column, the places of its query and target residues, or null for a gap.
function columnsOf(hit) {
  let ours = hit.qstart - 1, theirs = hit.tstart - 1;
  return [...hit.cigar.matchAll(/(\d+)(\D)/g)].flatMap(([, count, step]) =>
    Array.from({ length: Number(count) }, () => [step === "D" ? null : ours++, step === "I" ? null : theirs++]));
}

function alignmentText(query, target, hit) {
  const WIDTH = 50, CLOSE = 5; // columns; Å
  const columns = columnsOf(hit), placed = hit.u && target.ca.length ? moved(target.ca, hit) : null, blocks = [];
  const mark = ([a, b]) => {
    if (a === null || b === null) return " ";
    if (query.sequence[a] === target.sequence[b] && query.sequence[a] !== "X") return "|";
    return placed && distance(query.ca[a], placed[b]) < CLOSE ? ":" : " ";
  };
  const row = (name, chain, places) => {
    const ids = places.filter((place) => place !== null).map((place) => chain.ids[place]);
    const letters = places.map((place) => (place === null ? "-" : chain.sequence[place])).join("");
    return `${name.padEnd(6)} ${(ids[0] ?? "").padStart(6)} ${letters} ${ids.at(-1) ?? ""}`;
  };
  for (let at = 0; at < columns.length; at += WIDTH) {
    const some = columns.slice(at, at + WIDTH), marks = " ".repeat(14) + some.map(mark).join("");
    blocks.push([row("query", query, some.map(([a]) => a)), marks, row("target", target, some.map(([, b]) => b))]);
  }
  const legend = placed ? `| identical   : others within ${CLOSE} Å` : "| identical";
  return [...blocks.map((lines) => lines.join("\n")), legend].join("\n\n");
}
