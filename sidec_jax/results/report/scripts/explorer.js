// The report's network, table and edge panel. Names only ever become text nodes or canvas labels.
"use strict";
(() => {
  const MOST_DRAWN = 300, PAGE = 200, POSITIVE = "#1f66ad", NEGATIVE = "#d1580b", NEUTRAL = "#555555";
  const byId = id => document.getElementById(id);
  const data = JSON.parse(byId("data").textContent);
  const columns = Object.keys(data.edges), hasProbability = "probability" in data.edges;
  const edges = (data.edges.source ?? []).map((_, row) =>
    Object.fromEntries([["row", row], ...columns.map(name => [name, data.edges[name][row]])]));
  const state = { sort: hasProbability ? "probability" : "score", descending: true, rows: PAGE, chosen: null };

  function make(tag, text, parent, attributes = {}) {
    const inPicture = tag === "svg" || parent instanceof SVGElement;
    const element = inPicture
      ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
    element.textContent = text;
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return parent.appendChild(element);
  }

  const number = value => value === 0 || (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e6)
    ? String(Number(value.toPrecision(3))) : value.toExponential(1);
  const shortened = name => name.length > 20 ? `${name.slice(0, 10)}…${name.slice(-9)}` : name;
  const colour = edge => edge.weight > 0 ? POSITIVE : edge.weight < 0 ? NEGATIVE : NEUTRAL;

  function duration(value) {
    if (data.unit !== "seconds") return `${number(value)} ${value === 1 ? data.unit.replace(/s$/, "") : data.unit}`;
    const [size, name] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => value >= size) ?? [1, "s"];
    return `${number(value / size)} ${name}`;
  }

  function shown(edge, name) {
    const value = edge[name];
    if (value === null) return "";
    if (name === "source" || name === "target") return data.names[value];
    if (name === "delay") return duration(value);
    return typeof value === "boolean" ? (value ? "yes" : "no") : typeof value === "number" ? number(value) : value;
  }

  // A link without a direction is surer than either of its directions.
  const certainty = edge => edge.selected && !edge.directed ? 1 - edge.q : edge.probability;

  function passing() {
    const wanted = byId("filter").value.trim().toLowerCase(), least = Number(byId("least").value);
    const named = node => data.names[node].toLowerCase().includes(wanted);
    const sure = edge => byId("only-selected").checked ? edge.selected : !hasProbability || certainty(edge) >= least;
    return edges.filter(edge => sure(edge) && (named(edge.source) || named(edge.target)));
  }

  document.body.classList.add("scripted");
  const network = cytoscape({
    container: byId("canvas"), maxZoom: 3, minZoom: 0.05,
    style: [
      { selector: "node", style: {
        label: "data(label)", shape: "round-rectangle", width: "data(width)", height: 22, "font-size": 13,
        "text-valign": "center", "background-color": "#f4f4f0", "border-color": "#777", "border-width": 1 } },
      { selector: "edge", style: {
        "curve-style": "bezier", width: 2.5, "line-color": "data(colour)", "target-arrow-color": "data(colour)",
        "target-arrow-shape": "data(arrow)", "line-style": "data(line)", opacity: "data(opacity)" } },
      { selector: "edge.chosen", style: { width: 6, opacity: 1 } },
    ],
  });
  network.on("tap", "edge", event => choose(edges[event.target.data("row")]));

  function drawNetwork(found) {
    const links = new Set();
    const distinct = found.filter(edge => {
      const twin = !edge.directed && links.has(`${edge.target} ${edge.source}`);
      links.add(`${edge.source} ${edge.target}`);
      return !twin;
    });
    const drawn = distinct.slice(0, MOST_DRAWN), ends = drawn.flatMap(edge => [edge.source, edge.target]);
    const nodes = [...new Set(data.names.length <= 20 ? data.names.keys() : ends)];
    network.elements().remove();
    network.add(nodes.map(node => {
      const label = shortened(data.names[node]);
      return { data: { id: `n${node}`, label, width: 12 + 7.5 * label.length } };
    }));
    network.add(drawn.map(edge => ({ data: {
      id: `e${edge.row}`, row: edge.row, source: `n${edge.source}`, target: `n${edge.target}`, colour: colour(edge),
      arrow: edge.directed ? "triangle" : "none", line: edge.directed ? "solid" : "dashed",
      opacity: edge.selected ? 0.9 : 0.35 } })));
    network.layout({ name: "circle", animate: false }).run();
    network.layout({
      name: "cose", animate: false, numIter: nodes.length > 100 ? 250 : 1000, nodeRepulsion: 20000,
      idealEdgeLength: 45, componentSpacing: 50, padding: 25 }).run();
    if (network.zoom() > 1.3) network.zoom(1.3).center();
    const selected = found.filter(edge => edge.selected).length;
    byId("count").textContent = `${found.length.toLocaleString("en")} edges, of which ${selected.toLocaleString("en")} are selected.`
      + (distinct.length > drawn.length ? ` The first ${MOST_DRAWN} are drawn; type a name to see a node's own.` : "");
  }

  function fillTable(found) {
    const listed = ["source", "target", hasProbability ? "probability" : "score", "selected", "directed", "effect",
      "delay", "weight", "q", "stability", "appears", "disappears", "true"].filter(name => columns.includes(name));
    const key = edge => ["source", "target"].includes(state.sort) ? shown(edge, state.sort) : edge[state.sort];
    const compare = (a, b) => typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b;
    const sorted = [...found].sort((a, b) =>
      (key(a) === null) - (key(b) === null) || (state.descending ? -1 : 1) * compare(key(a), key(b)));
    const table = byId("table");
    table.replaceChildren();
    const head = make("tr", "", table);
    for (const name of listed) {
      const mark = name === state.sort ? (state.descending ? " ▾" : " ▴") : "";
      make("button", name + mark, make("th", "", head)).onclick = () => {
        Object.assign(state, { sort: name, descending: name === state.sort && !state.descending });
        fillTable(found);
      };
    }
    for (const edge of sorted.slice(0, state.rows)) {
      const row = make("tr", "", table, { tabindex: 0, class: edge.selected ? "" : "unselected" });
      for (const name of listed) make("td", shown(edge, name), row, { class: listed.indexOf(name) < 2 ? "name" : "" });
      row.onclick = () => { choose(edge); byId("panel").scrollIntoView({ block: "nearest" }); };
      row.onkeydown = event => event.key === "Enter" && row.onclick();
    }
    byId("more").hidden = found.length <= state.rows;
    byId("more").onclick = () => { state.rows += 5 * PAGE; fillTable(found); };
  }

  function drawSeries(panel, node, stroke) {
    const [low, high, course] = data.series[node];
    make("p", `${data.names[node]}: from ${low} to ${high}`, panel, { class: "aside name" });
    const path = course.map((level, time) => level < 0 ? ""
      : `${time && course[time - 1] >= 0 ? "L" : "M"}${(400 * time / (course.length - 1)).toFixed(1)} ${52 - level / 2}`);
    make("path", "", make("svg", "", panel, { viewBox: "0 0 400 54", class: "series" }), { d: path.join(""), stroke, fill: "none" });
  }

  function drawProfile(panel, [lags, values, errors]) {
    make("p", "The coefficient at each lag, in frames, with its 95% interval", panel, { class: "aside" });
    const picture = make("svg", "", panel, { viewBox: "0 0 400 125", class: "profile" });
    const bounds = values.flatMap((value, place) => [value - 1.96 * errors[place], value + 1.96 * errors[place]]);
    const top = Math.max(0, ...bounds), bottom = Math.min(0, ...bounds), slot = 345 / (Math.max(4, ...lags) + 1);
    const x = lag => 55 + slot * (lag + 0.5), y = value => 8 + 95 * (top - value) / (top - bottom || 1);
    make("line", "", picture, { x1: 55, x2: 400, y1: y(0), y2: y(0), stroke: "#999" });
    for (const value of [top, bottom]) make("text", number(value), picture, { x: 50, y: y(value) + 4, "text-anchor": "end" });
    for (let lag = 0; x(lag) < 395; lag += Math.ceil(25 / slot)) make("text", lag, picture, { x: x(lag), y: 120, "text-anchor": "middle" });
    lags.forEach((lag, place) => {
      const value = values[place], across = { x1: x(lag), x2: x(lag) };
      make("line", "", picture, { ...across, y1: y(0), y2: y(value), stroke: value > 0 ? POSITIVE : NEGATIVE, "stroke-width": Math.min(20, 0.7 * slot) });
      make("line", "", picture, { ...across, y1: y(bounds[2 * place]), y2: y(bounds[2 * place + 1]), stroke: "#222" });
    });
  }

  function choose(edge) {
    const panel = byId("panel");
    state.chosen = edge;
    network.edges().removeClass("chosen");
    network.$id(`e${edge.row}`).addClass("chosen");
    panel.replaceChildren();
    make("h3", `${shown(edge, "source")} ${edge.directed ? "→" : "–"} ${shown(edge, "target")}`, panel, { class: "name" });
    if (typeof edge.effect === "number") {
      make("p", `One unit more at the source adds ${number(edge.effect)} at the target (${number(edge.effect_low)} to `
        + `${number(edge.effect_high)}), most of all after ${duration(edge.delay)}.`, panel);
    }
    if (edge.source in data.series) {
      drawSeries(panel, edge.source, NEUTRAL);
      drawSeries(panel, edge.target, colour(edge));
      make("p", `The first ${data.previewed.toLocaleString("en")} frames, with any runs end to end.`, panel, { class: "aside" });
    }
    if (edge.row in data.profiles) drawProfile(panel, data.profiles[edge.row]);
    const evidence = ["probability", "selected", "q", "p", "weight", "lag", "score", "stability", "true"];
    make("p", evidence.filter(name => columns.includes(name)).map(name => `${name}: ${shown(edge, name)}`).join(" · "), panel, { class: "evidence" });
  }

  let pending;
  function update(wait) {
    byId("least-value").textContent = Number(byId("least").value).toFixed(2);
    byId("least").disabled = byId("only-selected").checked;
    const found = passing();
    fillTable(found);
    clearTimeout(pending);
    const redraw = () => { drawNetwork(found); if (found.length) choose(found.includes(state.chosen) ? state.chosen : found[0]); };
    if (wait) pending = setTimeout(redraw, 150); else redraw();
  }
  byId("slider").hidden = !hasProbability;
  byId("only-selected").checked = !hasProbability && edges.some(edge => edge.selected);
  for (const id of ["least", "filter", "only-selected"]) byId(id).addEventListener("input", () => update(true));
  update(false);
})();
