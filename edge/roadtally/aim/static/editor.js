// The plan that is being drawn, and the fields that go with it.

import { Drawing, directionsOf } from "./drawing.js";

const $ = (id) => document.getElementById(id);
const FIRST_CORNERS = [[0.25, 0.85], [0.75, 0.85], [0.65, 0.55], [0.35, 0.55]];

export class Editor {
  constructor(onChange) {
    this.onChange = onChange;
    this.drawing = new Drawing($("drawing"), () => { this.showLines(); onChange(); });
    this.distances = [...$("road").querySelectorAll("input")];
    for (const input of this.distances) input.oninput = () => onChange();
    $("add").onclick = () => {
      const y = 0.5 + 0.1 * (this.plan.lines.length % 4);
      this.place({ from: [0.15, y], to: [0.85, y] }, this.plan.lines.length);
    };
    $("speed").onchange = () => {
      this.plan.road = $("speed").checked ? { points: this.corners } : undefined;
      this.show();
      onChange();
    };
  }

  get plan() { return this.drawing.plan; }

  load(plan) {
    this.drawing.plan = plan;
    this.corners = plan.road?.points ?? structuredClone(FIRST_CORNERS);
    const metres = plan.road ? [...plan.road.sides_m, plan.road.diagonal_m] : [];
    this.distances.forEach((input, index) => { input.value = metres[index] ?? ""; });
    this.show();
  }

  // A line that is there already keeps its names.
  place({ from, to }, index) {
    const lines = this.plan.lines, taken = lines.map((line) => line.name);
    let name = "main";
    for (let number = 2; taken.includes(name); number++) name = `line${number}`;
    lines[index] = { name, ...lines[index], from, to };
    this.show();
    this.onChange();
  }

  // As the configuration holds it.
  values() {
    const lines = this.plan.lines.map((line) => {
      const names = directionsOf(line, this.drawing.aspect).map((way) => [way, line.directions?.[way]?.trim()]);
      return { ...line, name: line.name.trim(), directions: Object.fromEntries(names.filter(([, name]) => name)) };
    });
    if (!this.plan.road) return { lines };
    const metres = this.distances.map(({ value }, index) => {
      if (index === 4 && !value.trim()) return undefined;
      const number = value.match(/^\s*(\d*[.,]?\d+)\s*m?\s*$/i)?.[1];
      if (!number) throw new Error("give each of the road's distances in metres, such as 7.5");
      return Number(number.replace(",", "."));
    });
    return { lines, road: { points: this.corners, sides_m: metres.slice(0, 4), diagonal_m: metres[4] } };
  }

  show() {
    $("speed").checked = Boolean(this.plan.road);
    $("road").hidden = !this.plan.road;
    this.showLines();
    this.drawing.draw();
  }

  showLines() {
    $("lines").replaceChildren(...this.plan.lines.map((line) => this.row(line)));
  }

  row(line) {
    const row = $("line").content.cloneNode(true), [name, ...ways] = row.querySelectorAll("input");
    const bind = (input, value, store) => {
      input.value = value ?? "";
      input.oninput = () => { store(input.value); this.drawing.draw(); this.onChange(); };
    };
    bind(name, line.name, (value) => { line.name = value; });
    directionsOf(line, this.drawing.aspect).forEach((way, index) => {
      ways[index].previousElementSibling.textContent = `Going ${way}`;
      ways[index].placeholder = way;
      bind(ways[index], line.directions?.[way], (value) => { line.directions = { ...line.directions, [way]: value }; });
    });
    row.querySelector("button").onclick = () => {
      this.plan.lines.splice(this.plan.lines.indexOf(line), 1);
      this.show();
      this.onChange();
    };
    return row;
  }
}
