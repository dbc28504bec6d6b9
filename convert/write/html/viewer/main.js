// Every change of the state goes through `update`, which brings each part of the page into line with it.

async function start() {
  const profile = await loadProfile($("#payload").textContent);
  const state = new State(profile.defaults, update);
  const model = new Model(profile, state);
  const controls = new Controls(model);
  const timeline = profile.hasTimes && !profile.comparison ? new Timeline(model) : null;
  const views = { flame: new Flame(model), table: new FunctionTable(model), source: new SourceView(model) };
  const panel = new Panel(model);

  function update() {
    $("#tooltip").hidden = true;
    controls.update();
    timeline?.update();
    views[controls.tab].update();
    panel.update();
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
