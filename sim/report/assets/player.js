// Plays back evictions that the simulator recorded. It decides nothing itself: each step names the
// cache's keys in order of use, the sample, the pool and the victim, with a character for each key.
(() => {
  "use strict";
  const COLUMNS = 9;
  const STEP_MS = 1800;
  const part = (name) => document.getElementById(`player-${name}`);
  const recording = JSON.parse(part("steps").textContent);
  const [exact, ...sampledRuns] = recording.runs;
  const last = exact.steps.length - 1;
  let sampled = sampledRuns.find((run) => run.samples === recording.samples);
  let at = 0;
  let timer = null;

  /** @param {HTMLElement} tile @param {string} name @param {Record<string, any>} step */
  function mark(tile, name, step) {
    tile.textContent = name;
    tile.className = "key";
    tile.classList.toggle("sampled", step.sampled.includes(name));
    tile.classList.toggle("pooled", step.pool.includes(name));
    tile.classList.toggle("victim", name === step.victim);
    tile.classList.toggle("oldest", name === step.cache[0]);
    tile.classList.toggle("ghost", !step.cache.includes(name));
    return tile;
  }

  /** @param {Element} grid @param {Record<string, any>} step */
  function placeKeys(grid, step) {
    const tiles = new Map([...grid.children].map((tile) => [tile.textContent, tile]));
    for (const [name, tile] of tiles) if (!step.cache.includes(name)) tile.remove();
    [...step.cache].forEach((name, rank) => {
      const tile = tiles.get(name) ?? grid.appendChild(document.createElement("span"));
      mark(tile, name, step);
      tile.style.setProperty("--column", rank % COLUMNS);
      tile.style.setProperty("--row", Math.floor(rank / COLUMNS));
    });
  }

  /** @param {Record<string, any>} step */
  function verdict(step) {
    const older = step.cache.indexOf(step.victim);
    const read = `GET ${step.read} ${step.hit ? "hits" : "misses"}.`;
    if (older === 0) return `${read} Evicts ${step.victim}, the least recently used.`;
    const count = older === 1 ? "1 key is" : `${older} keys are`;
    return `${read} Evicts ${step.victim}, though ${count} older; exact LRU would take ${step.cache[0]}.`;
  }

  /** @param {HTMLElement} side @param {Record<string, any>} run @param {string} title */
  function showSide(side, run, title) {
    const past = run.steps.slice(0, at + 1);
    const oldest = past.filter((step) => step.victim === step.cache[0]).length;
    const hits = past.filter((step) => step.hit).length;
    side.querySelector("h3").textContent = title;
    placeKeys(side.querySelector(".keys"), run.steps[at]);
    side.querySelector(".verdict").textContent = verdict(run.steps[at]);
    side.querySelector(".score").textContent =
      `Took the oldest: ${oldest} of ${past.length}. Hits: ${hits} of ${past.length}.`;
  }

  /** @param {number} index */
  function show(index) {
    at = Math.max(0, Math.min(index, last));
    const step = sampled.steps[at];
    part("scrub").value = at;
    part("count").textContent = `Eviction ${at + 1} of ${last + 1}`;
    part("request").textContent = `GET ${step.read}, then SET ${step.written} needs room`;
    showSide(part("sampled"), sampled, `Redis, with ${sampled.label}`);
    showSide(part("exact"), exact, "Exact LRU");
    const pool = [...step.pool].map((name) => mark(document.createElement("span"), name, step));
    pool.forEach((tile, rank) => {
      if (rank !== step.ghosts.length) tile.classList.remove("victim"); // it may be there twice
    });
    part("pool").replaceChildren(...pool);
    for (const button of part("samples").querySelectorAll("button"))
      button.setAttribute("aria-pressed", button.value === String(sampled.samples));
    if (at === last) pause();
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    part("play").textContent = "Play";
  }

  function play() {
    timer = setInterval(() => show(at + 1), STEP_MS);
    part("play").textContent = "Pause";
    show(at === last ? 0 : at + 1);
  }

  /** @param {number} index */
  function goTo(index) {
    pause();
    show(index);
  }

  for (const run of sampledRuns) {
    const button = part("samples").appendChild(document.createElement("button"));
    button.textContent = button.value = run.samples;
    button.onclick = () => {
      sampled = run;
      show(at);
    };
  }
  part("scrub").max = last;
  part("scrub").oninput = () => goTo(Number(part("scrub").value));
  part("back").onclick = () => goTo(at - 1);
  part("next").onclick = () => goTo(at + 1);
  part("play").onclick = () => (timer === null ? play() : pause());
  document.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    goTo(at + move);
  });
  show(0);
})();
