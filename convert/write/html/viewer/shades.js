// The colours. Managed code is in blues, the interpreter in yellow and native code in oranges, and within each the
// kinds differ in lightness: the two contrasts that the common forms of colour blindness leave.

const RUNTIME_NAMES = ["Native", "Kernel", "JVM", "JavaScript", "Ruby", "JIT"];
const MANAGED_COLOURS = [null, null, ["#3fb4c4", "#a6e4ec"], ["#62a4f0", "#b8dafc"], ["#a08cf0", "#d8cffc"], ["#58b89c", "#b4e6d6"]];
const KERNEL_COLOUR = "#d4703f";
const NATIVE_COLOUR = "#f4ab66";
const INTERPRETED_COLOUR = "#f5ea62";
const STUB_COLOUR = "#b3aca6";
const MATCH_COLOUR = "#ff5fd2";

const shades = [];
const shadeNumbers = new Map();

function shadeNumber(name, colour, isUnlisted = false) {
  if (!shadeNumbers.has(name)) shadeNumbers.set(name, shades.push({ name, colour, isUnlisted }) - 1);
  return shadeNumbers.get(name);
}

// Folded stacks say nothing of their frames, so neighbours are told apart by a tint that follows the name.
function tintOf(name) {
  const tints = ["#f2b179", "#f6c48f", "#efa468", "#f8d3a3", "#f0bb6e"];
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 65521;
  return shadeNumber(`Tint ${hash % tints.length}`, tints[hash % tints.length], true);
}

function shadeOf(site, profile) {
  const { runtime, module, name, isTruncation } = site.function;
  const language = RUNTIME_NAMES[runtime];
  if (isTruncation) return shadeNumber("Truncated stack", "#bdbdbd", true);
  if (runtime === KERNEL) return shadeNumber("Kernel", KERNEL_COLOUR);
  if (runtime === NATIVE && !profile.hasRuntimes) return tintOf(name);
  if (runtime === NATIVE && module) {
    return site.kind === INLINED ? shadeNumber("Native, inlined", "#fad5b0") : shadeNumber("Native", NATIVE_COLOUR);
  }
  if (runtime === NATIVE || !site.kind) return shadeNumber("Unknown", "#dedede");
  if (site.kind === INTERPRETED) return shadeNumber(`${language}, interpreted`, INTERPRETED_COLOUR);
  if (site.kind === STUB) return shadeNumber("Stub or builtin", STUB_COLOUR);
  if (runtime === RUBY && site.tier === "c") return shadeNumber("Ruby, C function", MANAGED_COLOURS[RUBY][1]);
  const isInlined = site.kind === INLINED;
  return shadeNumber(`${language}, ${isInlined ? "inlined" : "compiled"}`, MANAGED_COLOURS[runtime][+isInlined]);
}

const CHANGE_SHADES = [
  { name: "Doubled or new", colour: "#ee7f52" },
  { name: "Grew", colour: "#f8bfa0" },
  { name: "Within noise", colour: "#dcdcdc" },
  { name: "Shrank", colour: "#b0d4f1" },
  { name: "Halved or gone", colour: "#62a8e5" },
];

function shadeOfChange({ isReal, growth, percents }) {
  const steps = isReal ? 1 + (Math.abs(growth) >= Math.min(...percents)) : 0;
  return CHANGE_SHADES[2 - Math.sign(growth) * steps];
}

// Tiers that only start a function off are lighter than those that optimise it.
function tierColour(tier, runtime) {
  if (tier === "interpreted") return INTERPRETED_COLOUR;
  if (!MANAGED_COLOURS[runtime]) return runtime === KERNEL ? KERNEL_COLOUR : NATIVE_COLOUR;
  if (tier === "stub" || tier === "unknown") return STUB_COLOUR;
  return MANAGED_COLOURS[runtime][+["c1", "sparkplug", "maglev", "liftoff", "c"].includes(tier)];
}
