// Draws the controls and views that controls.py and views.py describe.
// Strings enter the page only as text nodes, so typed text is never read as markup.

function createElement(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const createBox = (className, ...children) => createElement("div", { className }, ...children);
const createButton = (text, onclick) => createElement("button", { type: "button", onclick }, text);
const addLabel = (text, input) =>
  createElement("label", {}, createElement("span", {}, text), input);
const createOptions = (names) =>
  [...names].map((name) => createElement("option", { value: name }, name));
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

// Each control takes its description and `setValue`, which it calls with every new value.

function Slider({ label, low, high, step, value, play }, setValue) {
  const input = createElement("input", { type: "range", min: low, max: high, step, value });
  const readout = createElement("output", {}, input.value);
  input.oninput = () => {
    readout.textContent = input.value;
    setValue(input.valueAsNumber);
  };
  const row = createBox("row", addLabel(label, input), readout);
  if (!play) return row;

  const advanceSlider = () => {
    input.value = input.valueAsNumber >= high ? low : input.valueAsNumber + step;
    input.oninput();
  };
  let timer = null;
  const toggle = createButton("Play", () => {
    clearInterval(timer);
    timer = timer ? null : setInterval(playStep, 250);
    toggle.textContent = timer ? "Pause" : "Play";
  });
  const playStep = () => {
    advanceSlider();
    if (input.valueAsNumber >= high || !row.isConnected) toggle.onclick();
  };
  row.append(createButton("Step", advanceSlider), toggle);
  return row;
}

function Text({ label, value }, setValue) {
  const input = createElement("input", {
    type: "text",
    value,
    spellcheck: false,
    autocapitalize: "off",
  });
  input.oninput = () => setValue(input.value);
  return addLabel(label, input);
}

function Choice({ label, options, value }, setValue) {
  const select = createElement("select", { ariaLabel: label }, ...createOptions(options));
  select.value = value;
  select.onchange = () => setValue(select.value);
  return addLabel(label, select);
}

function Button({ label, value }, setValue) {
  return createButton(label, () => setValue(++value));
}

function Numbers({ label, value, presets }, setValue) {
  const roundNumber = (number) => Number(number.toPrecision(4));
  const inputs = value.map((row, r) =>
    row.map((number, c) => {
      const ariaLabel = `${label}, row ${r + 1}, column ${c + 1}`;
      return createElement("input", {
        type: "number",
        step: "any",
        value: roundNumber(number),
        ariaLabel,
      });
    }),
  );
  const select = createElement("select", { ariaLabel: `${label} preset` });
  select.append(...createOptions(["custom", ...Object.keys(presets)]));
  const sendMatrix = () => {
    const numbers = inputs.map((row) => row.map((input) => input.valueAsNumber));
    selectPreset(numbers);
    setValue(numbers);
  };
  const selectPreset = (numbers) => {
    const serialiseMatrix = (matrix) => String(matrix.flat().map(roundNumber));
    select.value =
      Object.keys(presets).find((n) => serialiseMatrix(presets[n]) === serialiseMatrix(numbers)) ??
      "custom";
  };
  select.onchange = () => {
    presets[select.value]?.forEach((row, r) =>
      row.forEach((n, c) => (inputs[r][c].value = roundNumber(n))),
    );
    sendMatrix();
  };
  inputs.flat().forEach((input) => (input.oninput = sendMatrix));
  selectPreset(value);
  return createBox(
    "stack",
    addLabel(label, select),
    ...inputs.map((row) => createBox("row", ...row)),
  );
}

function Pad({ label, value, brush }, setValue) {
  const [rows, columns] = [value.length, value[0].length];
  let cells = structuredClone(value);
  let position = { y: Math.floor(rows / 2) + 0.5, x: Math.floor(columns / 2) + 0.5 };
  const canvas = createElement("canvas", {
    width: columns,
    height: rows,
    tabIndex: 0,
    ariaLabel: label,
  });
  canvas.setAttribute("role", "application");
  const cursor = createBox("mark cursor");
  const eraser = createElement("input", { type: "checkbox" });

  const paintCanvas = () => {
    const grey = cells.flat().flatMap((level) => [255 * level, 255 * level, 255 * level, 255]);
    canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(grey), columns), 0, 0);
    positionMark(cursor, [Math.floor(position.y), Math.floor(position.x), 1, 1], [rows, columns]);
  };
  const setCells = (next) => {
    cells = next;
    paintCanvas();
    setValue(cells.map((row) => row.map((level) => Math.round(100 * level) / 100)));
  };
  const computeCoverage = (r, c, y, x) =>
    brush
      ? clamp(brush + 0.5 - Math.hypot(r + 0.5 - y, c + 0.5 - x), 0, 1)
      : Number(r === Math.floor(y) && c === Math.floor(x));
  const drawStroke = (to, erase = eraser.checked) => {
    const stepCount = Math.ceil(3 * Math.hypot(to.y - position.y, to.x - position.x)) + 1;
    for (let step = 1; step <= stepCount; step++) {
      const [y, x] = ["y", "x"].map(
        (axis) => position[axis] + ((to[axis] - position[axis]) * step) / stepCount,
      );
      const blendPixel = (level, coverage) =>
        erase ? Math.min(level, 1 - coverage) : Math.max(level, coverage);
      cells = cells.map((row, r) =>
        row.map((level, c) => blendPixel(level, computeCoverage(r, c, y, x))),
      );
    }
    position = to;
    setCells(cells);
  };
  const clampToPad = (y, x) => ({ y: clamp(y, 0.5, rows - 0.5), x: clamp(x, 0.5, columns - 0.5) });
  const getPointerPosition = (event) =>
    clampToPad(
      (event.offsetY / canvas.clientHeight) * rows,
      (event.offsetX / canvas.clientWidth) * columns,
    );

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    drawStroke((position = getPointerPosition(event)));
  };
  canvas.onpointermove = (event) => {
    if (canvas.hasPointerCapture(event.pointerId)) drawStroke(getPointerPosition(event));
  };
  canvas.onkeydown = (event) => {
    const moves = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
    if (event.key in moves) {
      const to = clampToPad(position.y + moves[event.key][0], position.x + moves[event.key][1]);
      if (!event.shiftKey) position = to;
      event.shiftKey ? drawStroke(to) : paintCanvas();
    } else if (event.key === " ") {
      drawStroke(position, cells[Math.floor(position.y)][Math.floor(position.x)] > 0.5);
    } else return;
    event.preventDefault();
  };

  paintCanvas();
  const clear = createButton("Clear", () => setCells(cells.map((row) => row.map(() => 0))));
  const reset = createButton("Reset", () => setCells(structuredClone(value)));
  return createBox(
    "stack pad",
    label,
    createBox("frame", canvas, cursor),
    createBox("row", clear, reset, createElement("label", {}, eraser, "Erase")),
    createBox("hint", "Keys: arrows move, Shift+arrows draw, Space flips a cell."),
  );
}

// Each view takes its description.

function positionMark(mark, [row, column, height, width], [rows, columns]) {
  const formatPercent = (part, whole) => `${(100 * part) / whole}%`;
  Object.assign(mark.style, {
    top: formatPercent(row, rows),
    left: formatPercent(column, columns),
    height: formatPercent(height, rows),
    width: formatPercent(width, columns),
  });
  return mark;
}

const addMarks = (content, marks, shape) =>
  createBox("frame", content, ...marks.map((mark) => positionMark(createBox("mark"), mark, shape)));
const addCaption = (title, ...content) =>
  createElement("figure", {}, createElement("figcaption", {}, title), ...content);

function Picture({ title, pixels, shape, width, marks }) {
  const height = (width * shape[0]) / shape[1];
  const image = createElement("img", {
    src: `data:image/png;base64,${pixels}`,
    alt: title,
    width,
    height,
  });
  return addCaption(title, addMarks(image, marks, shape));
}

function Grid({ title, values, fills, is_dark, cell_width, marks, row_labels, column_labels }) {
  const createRow = (className, ...children) => {
    const node = createBox(className, ...children);
    node.style.gridTemplateColumns = `repeat(${values[0].length}, ${cell_width}px)`;
    return node;
  };
  const cells = values.flatMap((row, r) =>
    row.map((text, c) => {
      const cell = createBox(is_dark[r][c] ? "cell dark" : "cell", text);
      cell.style.background = `rgb(${fills[r][c]})`;
      return cell;
    }),
  );
  const createLabels = (labels) => [...labels].map((label) => createBox("name", label));
  const body = addMarks(createRow("cells", ...cells), marks, [values.length, values[0].length]);
  const footer = createRow("cells", ...createLabels(column_labels));
  return addCaption(
    title,
    createBox("grid", createBox("names", ...createLabels(row_labels)), createBox("", body, footer)),
  );
}

function Bars({ title, values, labels }) {
  const rows = values.map((value, index) => {
    const bar = createBox("bar");
    bar.style.width = `${100 * value}%`;
    return createBox(
      "row",
      createBox("name", labels[index]),
      createBox("track", bar),
      createBox("cell", value.toFixed(2)),
    );
  });
  return addCaption(title, createBox("bars", ...rows));
}

const Note = ({ text }) => createBox("note", text);

const CONTROLS = { Slider, Text, Choice, Button, Numbers, Pad };
const VIEWS = { Picture, Grid, Bars, Note };

const RESPONSE_TIMEOUT_MS = 3000;
const RERUN = "Run the cells above, and then this one.";
const DISCONNECTED = `The kernel has restarted. ${RERUN}`;
const TIMED_OUT = `The kernel has not responded. If it is busy, wait. If it has stopped: ${RERUN}`;

function render({ model, el }) {
  const spec = model.get("spec");
  const specs = Object.entries(spec.controls);
  const previous = model.get("request").values ?? {};
  const values = Object.fromEntries(
    specs.map(([name, { value }]) => [name, previous[name] ?? value]),
  );
  const views = createBox("views");
  const message = createBox("message");
  const root = createBox("course-panel");

  // One request is in flight at a time; changes made meanwhile go in the next one.
  let pendingId = null;
  let isDirty = false;
  let isDisconnected = false;
  let timer = null;
  const showUnavailable = (text) => {
    message.textContent = text;
    views.replaceChildren();
    root.ariaBusy = "false";
    root.classList.add("unavailable");
  };
  const sendRequest = () => {
    isDirty = pendingId !== null;
    if (isDirty || isDisconnected) return;
    pendingId = Math.random();
    root.ariaBusy = "true";
    // Not every host reports a stopped kernel.
    timer = setTimeout(showUnavailable, RESPONSE_TIMEOUT_MS, TIMED_OUT);
    model.set("request", { id: pendingId, values: { ...values } });
    model.save_changes();
  };
  const drawResponse = () => {
    const response = model.get("response");
    if (pendingId !== null && response.request_id !== pendingId) return;
    clearTimeout(timer);
    pendingId = null;
    message.textContent = response.message ?? "";
    views.replaceChildren(...(response.views ?? []).map((view) => VIEWS[view.kind](view)));
    root.ariaBusy = "false";
    root.classList.remove("unavailable");
    if (isDirty) sendRequest();
  };
  const handleDisconnect = () => {
    isDisconnected = true;
    clearTimeout(timer);
    showUnavailable(DISCONNECTED);
  };

  const controls = specs.map(([name, control]) =>
    CONTROLS[control.kind]({ ...control, value: values[name] }, (value) => {
      values[name] = value;
      sendRequest();
    }),
  );
  const hidePlaceholder = createElement("style", {}, `.panel-${spec.id} { display: none; }`);
  root.append(createBox("controls", ...controls), createBox("results", message, views));
  root.setAttribute("role", "group");
  root.ariaLabel = spec.description;
  root.onkeydown = (event) => event.stopPropagation(); // or the notebook would take the keys
  message.setAttribute("role", "status");
  el.append(root, hidePlaceholder);
  model.on("change:response", drawResponse);
  model.on("comm_live_update", handleDisconnect);
  model.set("is_rendered", true);
  model.save_changes();
  drawResponse();
  return () => {
    model.off("change:response", drawResponse);
    model.off("comm_live_update", handleDisconnect);
  };
}

export default { render };
