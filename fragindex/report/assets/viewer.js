// The superposition, as cartoons drawn from C-alphas alone.
"use strict";

const COLOURS = { query: ["#1f6fb5", "#c9d9ea"], target: ["#d9730d", "#f3dcc4"] }; // aligned, and not
const LONGEST_STEP = 4.3; // Å between consecutive C-alphas; a longer one is a break
// The distances from a C-alpha to its second, third and fourth successors, and how far each may be off, in Å.
const SHAPES = { h: { spans: [5.5, 5.2, 6.2], slack: 1.0 }, s: { spans: [6.6, 10.0, 12.9], slack: 1.3 } };

function secondaryStructure(ca) {
  const kinds = ca.map(() => "c");
  for (const [kind, { spans, slack }] of Object.entries(SHAPES)) {
    for (let n = 0; n + 4 < ca.length; n++) {
      const fits = spans.every((span, k) => Math.abs(distance(ca[n], ca[n + k + 2]) - span) < slack);
      if (fits) kinds.fill(kind, n + 1, n + 4);
    }
  }
  return kinds;
}

// A cartoon is turned by the carbonyl oxygens, which lie about square to the plane of three C-alphas.
function oxygen(ca, n) {
  const middle = Math.min(Math.max(n, 1), ca.length - 2);
  const [a, b] = [middle - 1, middle].map((k) => ca[k + 1].map((value, axis) => value - ca[k][axis]));
  const normal = [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
  return ca[n].map((value, axis) => value + normal[axis] / (Math.hypot(...normal) || 1));
}

function atomsOf(ca, first, last, onlyAligned) {
  const kinds = secondaryStructure(ca);
  let piece = 0;
  return ca.flatMap((point, n) => {
    if (n && distance(point, ca[n - 1]) > LONGEST_STEP) piece++;
    const aligned = n + 1 >= first && n + 1 <= last, ss = kinds[n];
    const residue = {
      resi: n + 1, resn: "ALA", chain: String(piece), reschain: piece, hetflag: false, ss,
      ssbegin: ss !== "c" && kinds[n - 1] !== ss, ssend: ss !== "c" && kinds[n + 1] !== ss,
    };
    const atom = (name, [x, y, z]) =>
      ({ ...residue, atom: name, elem: name[0], x, y, z, bonds: [], bondOrder: [], properties: { aligned } });
    return aligned || !onlyAligned ? [atom("CA", point), atom("O", oxygen(ca, n))] : [];
  });
}

let viewer;

// Returns why nothing can be drawn, if that is so.
function drawSuperposition(element, query, target, hit, onlyAligned) {
  if (!hit.u || !target.ca.length) return "There is no superposition, as the query or the target has no coordinates.";
  try {
    viewer ??= $3Dmol.createViewer(element, { backgroundColor: "white", antialias: true });
    viewer.removeAllModels();
  } catch {
    return "This browser cannot draw the superposition, as it has no WebGL.";
  }
  const sides = { query: [query.ca, hit.qstart, hit.qend], target: [moved(target.ca, hit), hit.tstart, hit.tend] };
  for (const [side, chain] of Object.entries(sides)) {
    const model = viewer.addModel(), colorfunc = (atom) => COLOURS[side][atom.properties.aligned ? 0 : 1];
    model.addAtoms(atomsOf(...chain, onlyAligned));
    model.setStyle({}, { cartoon: { colorfunc, arrows: true } });
  }
  viewer.resize();
  viewer.zoomTo({ predicate: (atom) => atom.properties.aligned });
  viewer.zoom(1.1);
  viewer.render();
  return "";
}
