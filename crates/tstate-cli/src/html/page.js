// What a style sheet cannot do: keep the chosen step in view, and pan, zoom and follow the state graph.
// The page can be read without it. It adds a model's text to the page only as text.

/** Below this scale, the graph's text is too small to read. */
const READABLE_SCALE = 0.75;
const GREATEST_SCALE = 3;
const ZOOM_STEP = 1.4;
/** A mouse that moves fewer pixels than this has clicked. */
const DRAG_PIXELS = 4;

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement} The first match, which the page always has.
 */
function find(parent, selector) {
  return /** @type {HTMLElement} */ (parent.querySelector(selector));
}

/**
 * Scrolls a list, and not the page, until its chosen step shows.
 * @param {Element} steps
 */
function revealChosenStep(steps) {
  const list = steps.getBoundingClientRect();
  const step = find(steps, ".step:has(:checked)").getBoundingClientRect();
  const cue = find(steps, ":scope > .cue").offsetHeight;
  if (step.top < list.top || step.bottom > list.bottom - cue) {
    steps.scrollTop += step.top - list.top - Math.max(0, list.height - step.height) / 2;
  }
}

/** A picture in a pane that scrolls. The browser itself pans it by touch, wheel and keys. */
class Viewport {
  /** @param {HTMLElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.picture = /** @type {SVGSVGElement} */ (canvas.querySelector("svg"));
    this.size = this.picture.viewBox.baseVal;
    this.scale = 1;
  }

  /** @returns {number} The scale at which the whole picture shows. */
  fittingScale() {
    const { offsetWidth, offsetHeight } = this.canvas;
    return Math.min(1, (offsetWidth - 4) / this.size.width, (offsetHeight - 4) / this.size.height);
  }

  /**
   * @param {number} scale
   * @param {{x: number, y: number}} [fixed] The point in the window that stays put; by default, the pane's middle.
   */
  zoom(scale, fixed = middle(this.canvas)) {
    const before = this.picture.getBoundingClientRect();
    this.scale = Math.min(GREATEST_SCALE, Math.max(this.fittingScale(), scale));
    this.picture.style.width = `${this.size.width * this.scale}px`;
    this.picture.style.height = `${this.size.height * this.scale}px`;
    const after = this.picture.getBoundingClientRect();
    const growth = after.width / before.width;
    this.canvas.scrollBy(
      after.x + (fixed.x - before.x) * growth - fixed.x,
      after.y + (fixed.y - before.y) * growth - fixed.y,
    );
  }

  /** @param {Element} part */
  centre(part) {
    const target = middle(part);
    const pane = middle(this.canvas);
    this.canvas.scrollBy(target.x - pane.x, target.y - pane.y);
  }

  /**
   * Makes the pane no taller than the picture, at a scale that can be read.
   * @param {Element} start
   */
  open(start) {
    const scale = Math.min(1, Math.max(READABLE_SCALE, (this.canvas.offsetWidth - 4) / this.size.width));
    this.canvas.style.height = `${Math.ceil(this.size.height * scale) + 20}px`;
    this.zoom(scale);
    this.centre(start);
  }
}

/**
 * @param {Element} element
 * @returns {{x: number, y: number}} Its middle, in the window.
 */
function middle(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

/** @param {Viewport} viewport */
function panByMouse({ canvas }) {
  let dragged = 0;
  canvas.addEventListener("pointerdown", (down) => {
    dragged = 0;
    // A press on a scroll bar has the canvas as its target.
    if (down.pointerType !== "mouse" || down.button !== 0 || down.target === canvas) return;
    const { scrollLeft, scrollTop } = canvas;
    const drag = new AbortController();
    /** @param {PointerEvent} move */
    const follow = (move) => {
      dragged = Math.max(dragged, Math.hypot(move.x - down.x, move.y - down.y));
      canvas.scrollTo(scrollLeft + down.x - move.x, scrollTop + down.y - move.y);
    };
    window.addEventListener("pointermove", follow, { signal: drag.signal });
    for (const end of ["pointerup", "pointercancel"]) {
      window.addEventListener(end, () => drag.abort(), { signal: drag.signal });
    }
  });
  canvas.addEventListener("click", (click) => dragged >= DRAG_PIXELS && click.stopPropagation(), { capture: true });
}

/** @param {Viewport} viewport */
function zoomByGestures(viewport) {
  /** @param {WheelEvent} wheel A pinch on a touchpad also comes as this, with Ctrl. */
  const turn = (wheel) => {
    if (!wheel.ctrlKey && !wheel.metaKey) return;
    wheel.preventDefault();
    const growth = Math.min(ZOOM_STEP, Math.max(1 / ZOOM_STEP, Math.exp(-wheel.deltaY / 100)));
    viewport.zoom(viewport.scale * growth, wheel);
  };
  let spread = 0;
  /** @param {TouchEvent} touch */
  const pinch = (touch) => {
    if (touch.touches.length !== 2) return;
    touch.preventDefault();
    const [one, other] = touch.touches;
    const before = spread;
    spread = Math.max(1, Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY));
    const between = { x: (one.clientX + other.clientX) / 2, y: (one.clientY + other.clientY) / 2 };
    if (touch.type === "touchmove") viewport.zoom((viewport.scale * spread) / before, between);
  };
  viewport.canvas.addEventListener("wheel", turn, { passive: false });
  viewport.canvas.addEventListener("touchstart", pinch, { passive: false });
  viewport.canvas.addEventListener("touchmove", pinch, { passive: false });
}

/**
 * @param {HTMLElement} tools
 * @param {Viewport} viewport
 */
function zoomByButtons(tools, viewport) {
  /** @type {Record<string, () => number>} */
  const scales = {
    out: () => viewport.scale / ZOOM_STEP,
    in: () => viewport.scale * ZOOM_STEP,
    fit: () => viewport.fittingScale(),
    full: () => 1,
  };
  for (const button of tools.querySelectorAll("button")) {
    button.addEventListener("click", () => viewport.zoom(scales[button.name]()));
  }
  tools.hidden = false;
}

/**
 * @param {string} tag
 * @param {string} text
 * @returns {HTMLElement}
 */
function withText(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

/**
 * Choosing a state dims all but its arrows and neighbours, and lists its text and its steps in `panel`.
 * @param {HTMLElement} panel
 * @param {Viewport} viewport
 */
function followStates(panel, viewport) {
  const { picture } = viewport;
  const nodes = [...picture.querySelectorAll(".node")];
  const arrows = [...picture.querySelectorAll(".arrow")].map((element) => ({
    element,
    from: nodes[Number(element.getAttribute("data-from"))],
    to: nodes[Number(element.getAttribute("data-to"))],
  }));
  /** @type {(part: Element) => string} */
  const title = (part) => find(part, "title").textContent;

  /** @param {Element | null} node */
  function choose(node) {
    picture.querySelectorAll(".near, .chosen").forEach((part) => part.classList.remove("near", "chosen"));
    panel.replaceChildren();
    if (!node) return;
    node.classList.add("chosen", "near");
    panel.append(withText("pre", title(node)));
    for (const { element, from, to } of arrows.filter(({ from, to }) => from === node || to === node)) {
      [element, from, to].forEach((part) => part.classList.add("near"));
      if (from !== node) continue;
      const button = panel.appendChild(withText("button", `${title(element) || "step"} ${to === node ? "↻" : "→"}`));
      button.addEventListener("click", () => {
        choose(to);
        viewport.centre(to);
        panel.querySelector("button")?.focus({ preventScroll: true });
      });
    }
  }

  /** @param {Event} event */
  const chooseTarget = ({ target }) => choose(target instanceof Element ? target.closest(".node") : null);
  picture.addEventListener("click", chooseTarget);
  viewport.canvas.addEventListener("keydown", (key) => {
    if (key.key === "Enter") chooseTarget(key);
    if (key.key === "Escape") choose(null);
  });
}

for (const steps of document.querySelectorAll(".steps")) {
  revealChosenStep(steps);
  steps.addEventListener("change", () => revealChosenStep(steps));
  steps.closest("details")?.addEventListener("toggle", () => revealChosenStep(steps));
}

for (const viewer of document.querySelectorAll(".viewer")) {
  const viewport = new Viewport(find(viewer, ".canvas"));
  viewport.open(viewer.querySelector(".initial") ?? viewer.querySelector(".a0") ?? viewport.picture);
  panByMouse(viewport);
  zoomByGestures(viewport);
  zoomByButtons(find(viewer, ".tools"), viewport);
  followStates(find(viewer, ".chosen-state"), viewport);
}
