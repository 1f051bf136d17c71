// Joins the controls, the simulator and the benches. Each change of the state asks for a frame, and
// each frame that arrives is drawn whole.

const ADDRESS_DELAY_MS = 400; // browsers limit how often an address may change

let state;
let lastFrameTime = null; // while playing
let playRequest = 0;
let stepsOwed = 0;
let addressTimer = 0;
// The latest request and its frame. On `window`, so that a console or a test can read every metric.
var shown = null;

const simulator = new Simulator((request, answer) => {
  if (request) {
    shown = { ...request, frame: answer };
    draw(request.slides && !simulator.busy);
    byId("bench").setAttribute("aria-busy", simulator.busy && !answer.failure);
  } else if (answer.failure) {
    byId("sentence").textContent = `This browser cannot run the lab: ${answer.failure}`;
  } else if (!catalogue) {
    catalogue = answer;
    listen();
    openAddress(location.href);
  }
});

function currentPlan() {
  return BENCHES[state.name].plan(state.values);
}

function isPlaying() {
  return lastFrameTime !== null;
}

function saveAddress() {
  addressTimer = 0;
  history.replaceState(null, "", addressOfState(state));
}

function goTo(step) {
  const plan = currentPlan();
  state.step = Math.min(plan.steps, Math.max(firstStep(plan), step));
  if (state.step === plan.steps) setPlaying(false);
  Object.assign(byId("scrub"), { min: firstStep(plan), max: plan.steps, value: state.step });
  const isCalm = !isPlaying() || state.speed === 1;
  const mayMove = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  const slides =
    isCalm && mayMove && shown?.name === state.name && Math.abs(shown.step - state.step) === 1;
  byId("bench").setAttribute("aria-busy", true);
  simulator.ask({ name: state.name, plan, step: state.step, slides });
  addressTimer ||= setTimeout(saveAddress, ADDRESS_DELAY_MS);
}

// The same moment is shown under the new setting; other traffic opens where it is worth seeing.
function changeValue(name, value) {
  const bench = BENCHES[state.name];
  const old = currentPlan();
  if (state.values[name] === value) return;
  state.values[name] = value;
  const typed = { ...state.values };
  bench.follow?.(name, state.values);
  for (const other of Object.keys(typed))
    if (typed[other] !== state.values[other]) byId(other).value = state.values[other];
  const plan = currentPlan();
  if (name === "traffic") goTo(plan.start);
  else if (plan.steps === old.steps) goTo(state.step);
  else goTo(Math.round((state.step * old.stepMs) / plan.stepMs));
}

function playOn(time) {
  if (!isPlaying()) return;
  // A simulator that cannot keep up slows the play, and is owed nothing for it.
  stepsOwed += (state.speed * Math.max(0, time - lastFrameTime)) / 1000;
  stepsOwed = Math.min(stepsOwed, Math.max(1, state.speed / 4));
  lastFrameTime = time;
  if (stepsOwed >= 1 && !simulator.busy) {
    goTo(state.step + Math.floor(stepsOwed));
    stepsOwed %= 1;
  }
  playRequest = requestAnimationFrame(playOn);
}

function setPlaying(playing) {
  cancelAnimationFrame(playRequest);
  lastFrameTime = playing ? performance.now() : null;
  byId("play").textContent = playing ? "Pause" : "Play";
  byId("sentence").setAttribute("aria-live", playing ? "off" : "polite");
  if (!playing) return;
  const isAtEnd = state.step === currentPlan().steps;
  stepsOwed = isAtEnd ? 0 : 1;
  if (isAtEnd) goTo(1);
  playRequest = requestAnimationFrame(playOn);
}

function pauseAt(step) {
  setPlaying(false);
  goTo(step);
}

function commandLine({ plan, step }, side, index) {
  const words = ["evictsim run", ...commandOptions(plan, step, side, index)];
  const code = html(
    "code",
    {},
    words.map((word, i) => [i > 0 && " ", html("span", {}, word)]),
  );
  const note =
    side.looksAhead && html("small", {}, " gives the last step, as this policy looks ahead");
  return html("p", {}, html("b", {}, plan.sides[index].name), html("span", {}, code, note));
}

function drawTrouble({ plan, frame }) {
  setPlaying(false);
  const message = frame.refusal
    ? `${plan.sides[frame.side].name} cannot run: ${frame.refusal}`
    : `The simulation stopped: ${frame.failure}`;
  byId("sentence").replaceChildren(html("span.trouble", {}, message));
  for (const id of ["stage", "figures", "commands", "position"]) byId(id).replaceChildren();
}

function draw(slides) {
  const { name, plan, step, frame } = shown;
  if (!frame.sides) return drawTrouble(shown);
  const bench = BENCHES[name];
  byId("sentence").replaceChildren(html("span", {}, bench.sentence(frame, plan)));
  byId("figures").replaceChildren(bench.figures ? figureTable(bench.figures, frame, plan) : "");
  const lines = frame.sides.map((side, i) => commandLine(shown, side, i));
  byId("commands").replaceChildren(html("h2", {}, "The same numbers in a terminal"), ...lines);
  const decimals = plan.stepMs > 0 && plan.stepMs < 100 ? 3 : 1;
  const time = clockText(frame.sides[0].metrics.time, plan.seconds, decimals);
  byId("position").textContent = `${plan.stepMs ? "step" : "read"} ${countText(step)} · ${time}`;

  const stage = byId("stage");
  const replace = () => stage.replaceChildren(...bench.draw(frame, plan));
  stage.className = name;
  if (slides) withSliding(stage, replace);
  else replace();
  paintPictures(stage);
}

function openAddress(url) {
  clearTimeout(addressTimer);
  addressTimer = 0;
  state = stateOfAddress(new URL(url).hash);
  const bench = BENCHES[state.name];
  document.title = `${bench.title} · evictsim lab`;
  byId("question").textContent = bench.question;
  for (const link of byId("benches").children)
    link.setAttribute("aria-current", link.hash === `#${state.name}` ? "page" : "false");
  byId("controls").replaceChildren(...buildControls(bench.controls(), state.values, changeValue));
  const suggestion = ([rest, label]) =>
    html("li", {}, html("a", { href: `#${state.name}&${rest}` }, label));
  byId("suggestions").replaceChildren(...Object.entries(bench.suggestions).map(suggestion));
  byId("speed").value = state.speed;
  pauseAt(state.step);
}

// Keys that a focused control has a use for are left to it.
function onKey(event) {
  const { key, target } = event;
  if (event.altKey || event.ctrlKey || event.metaKey || target.closest("aside, select")) return;
  const action = {
    ArrowLeft: () => pauseAt(state.step - 1),
    ArrowRight: () => pauseAt(state.step + 1),
    Home: () => pauseAt(1),
    End: () => pauseAt(Infinity),
    " ": target.closest("button") ? null : () => setPlaying(!isPlaying()),
  }[key];
  if (!action) return;
  event.preventDefault();
  action();
}

function listen() {
  const link = ([name, bench]) => html("a", { href: `#${name}` }, bench.title);
  byId("benches").append(...Object.entries(BENCHES).map(link));
  const option = (speed) => html("option", { value: speed }, `${counted(speed, "step")}/s`);
  byId("speed").append(...SPEEDS.map(option));
  byId("speed").onchange = () => {
    state.speed = Number(byId("speed").value);
    addressTimer ||= setTimeout(saveAddress, ADDRESS_DELAY_MS);
  };
  byId("restart").onclick = () => pauseAt(1);
  byId("back").onclick = () => pauseAt(state.step - 1);
  byId("forward").onclick = () => pauseAt(state.step + 1);
  byId("play").onclick = () => setPlaying(!isPlaying());
  byId("scrub").oninput = () => pauseAt(Number(byId("scrub").value));
  byId("controls").onsubmit = (event) => event.preventDefault();
  addEventListener("keydown", onKey);
  // By the time of the event, a delayed save may have put the old state back in `location`.
  addEventListener("hashchange", (event) => openAddress(event.newURL));
  new ResizeObserver(() => paintPictures(byId("stage"))).observe(byId("stage"));
}
