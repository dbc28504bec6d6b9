// Every change of the state goes through `update`, which brings each part of the page into line with it.

// With more frames than this the panel's counting can be felt, so the view is painted first.
const MANY_FRAMES = 500000;
const PANEL_DELAY = 20; // milliseconds

async function start() {
  const profile = await loadProfile($("#payload").textContent);
  const state = new State(profile.defaults, update);
  const model = new Model(profile, state);
  const timeline = profile.hasTimes && !profile.isComparison ? new Timeline(model) : null;
  const views = { flame: new Flame(model), table: new FunctionTable(model), source: new SourceView(model) };
  const panel = new Panel(model);
  const controls = new Controls(model, views.flame, panel);

  function update() {
    $("#tooltip").hidden = true;
    controls.update();
    timeline?.update();
    views[controls.tab].update();
    if (profile.stacks.sites.length < MANY_FRAMES) panel.update();
    else requestAnimationFrame(() => setTimeout(() => panel.update(), PANEL_DELAY));
  }

  $("#timeline").hidden = !timeline;
  update();
  new ResizeObserver(() => controls.tab === "flame" && views.flame.update()).observe($("#flame"));
  window.addEventListener("resize", () => timeline?.update());
  prefersDark.addEventListener("change", update);
  document.body.dataset.ready = "true";
}

start().catch((error) => {
  fill($("#summary"), `The profile in this page cannot be read: ${error.message}`);
  throw error;
});
