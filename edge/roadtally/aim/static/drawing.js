// The lines, the road's points and the trails, over the picture. Places are fractions of it.

const ARROWS = { up: "↑", down: "↓", left: "←", right: "→" };
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const HANDLE_PX = 15, LABEL_PX = 18, KEY_STEP = 0.005;

export function directionsOf(line, aspect) {
  const level = Math.abs(line.to[0] - line.from[0]) * aspect >= Math.abs(line.to[1] - line.from[1]);
  return level ? ["up", "down"] : ["left", "right"];
}

export class Drawing {
  aspect = 4 / 3;
  trails = [];
  plan = { lines: [] };

  constructor(svg, onChange) {
    Object.assign(this, { svg, onChange });
    [this.below, this.above] = [this.add(svg, "g"), this.add(svg, "g")];
    new ResizeObserver(() => { this.draw(); this.drawTrails(); }).observe(svg);
    svg.addEventListener("pointermove", (event) => this.drag(event));
    for (const name of ["pointerup", "pointercancel"]) svg.addEventListener(name, () => this.drop());
  }

  drawTrails() {
    this.below.replaceChildren();
    for (const trail of this.trails) this.add(this.below, "polyline", { class: "trail", points: this.points(trail) });
  }

  draw() {
    const focused = [...this.above.children].indexOf(document.activeElement);
    this.above.replaceChildren();
    const corners = this.plan.road?.points ?? [];
    if (corners.length) this.add(this.above, "polygon", { class: "patch", points: this.points(corners) });
    for (const line of this.plan.lines) {
      const points = this.points([line.from, line.to]);
      this.add(this.above, "polyline", { class: "stroke", points });
      this.movable(this.add(this.above, "polyline", { class: "grip", points }), [line.from, line.to]);
      this.label(line);
    }
    for (const line of this.plan.lines) {
      for (const end of ["from", "to"]) this.handle(line[end], "handle", `${line.name}: ${end}`);
    }
    corners.forEach((corner, index) => {
      const [x, y] = this.handle(corner, "handle corner", `road point ${index + 1}`);
      this.add(this.above, "text", { x, y }).textContent = index + 1;
    });
    this.above.children[focused]?.focus();
  }

  label(line) {
    const [[x1, y1], [x2, y2]] = [line.from, line.to].map((place) => this.pixels(place));
    const along = (share) => [x1 + (x2 - x1) * share, y1 + (y2 - y1) * share];
    const write = (words, [x, y]) => Object.assign(this.add(this.above, "text", { x, y }), { textContent: words });
    write(line.name, along(0.22));
    directionsOf(line, this.aspect).forEach((way, index) => {
      const [x, y] = along(0.55), name = line.directions?.[way] || way, side = 2 * index - 1;
      if (way === "up" || way === "down") write(`${ARROWS[way]} ${name}`, [x, y + side * LABEL_PX]);
      else {
        const text = write(index ? `${name} ${ARROWS[way]}` : `${ARROWS[way]} ${name}`, [x + side * LABEL_PX / 2, y]);
        text.style.textAnchor = index ? "start" : "end";
      }
    });
  }

  handle(place, kind, name) {
    const [cx, cy] = this.pixels(place);
    const circle = this.add(this.above, "circle", { class: kind, cx, cy, r: HANDLE_PX, tabindex: 0, "aria-label": name });
    this.movable(circle, [place]);
    circle.addEventListener("keydown", (event) => {
      if (!KEYS[event.key]) return;
      event.preventDefault();
      this.move([place], [[...place]], KEYS[event.key].map((step) => step * KEY_STEP));
      this.onChange();
    });
    return [cx, cy];
  }

  movable(element, places) {
    element.addEventListener("pointerdown", (event) => {
      this.svg.setPointerCapture(event.pointerId);
      this.held = { places, starts: structuredClone(places), x: event.clientX, y: event.clientY };
    });
  }

  drag(event) {
    if (!this.held) return;
    const { places, starts, x, y } = this.held, { width, height } = this.svg.getBoundingClientRect();
    this.move(places, starts, [(event.clientX - x) / width, (event.clientY - y) / height]);
    this.held.moved = true;
  }

  drop() {
    if (this.held?.moved) this.onChange();
    this.held = null;
  }

  // Together, and no further than keeps them all in the picture.
  move(places, starts, shift) {
    for (const axis of [0, 1]) {
      const values = starts.map((start) => start[axis]);
      const step = Math.min(Math.max(shift[axis], -Math.min(...values)), 1 - Math.max(...values));
      places.forEach((place, index) => { place[axis] = Math.round((values[index] + step) * 1000) / 1000; });
    }
    this.draw();
  }

  pixels([x, y]) {
    const { width, height } = this.svg.getBoundingClientRect();
    return [x * width, y * height];
  }

  points(places) {
    const [width, height] = this.pixels([1, 1]);
    return places.map(([x, y]) => `${x * width},${y * height}`).join(" ");
  }

  add(parent, tag, attributes = {}) {
    const element = parent.appendChild(document.createElementNS(this.svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }
}
