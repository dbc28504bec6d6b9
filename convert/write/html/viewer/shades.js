// The colours. Managed code is in blues, which the payload gives for each runtime. The interpreter is in yellow and native
// code in oranges, and within each the kinds differ in lightness. Both contrasts survive the common forms of colour blindness.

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

const unknownShade = () => shadeNumber("Unknown", "#dedede");
const labelShade = () => shadeNumber("Label", "#dedede", true);
const typeShade = () => shadeNumber("Type of the objects", "#b9dfa5");

// Folded stacks say nothing of their frames, so neighbours are told apart by a tint that follows the name.
function tintOf(name) {
  const tints = ["#f2b179", "#f6c48f", "#efa468", "#f8d3a3", "#f0bb6e"];
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 65521;
  return shadeNumber(`Tint ${hash % tints.length}`, tints[hash % tints.length], true);
}

function shadeOf(site, profile) {
  const { runtime, module, name, isTruncation } = site.function;
  const { name: language, colour, lightColour, cFunctionTier } = profile.runtimes[runtime];
  if (isTruncation) return shadeNumber("Truncated stack", "#bdbdbd", true);
  if (runtime === KERNEL) return shadeNumber("Kernel", KERNEL_COLOUR);
  if (runtime === NATIVE && !profile.hasRuntimes) return tintOf(name);
  if (runtime === NATIVE && module) {
    return site.kind === INLINED ? shadeNumber("Native, inlined", "#fad5b0") : shadeNumber("Native", NATIVE_COLOUR);
  }
  if (runtime === NATIVE || !site.kind) return unknownShade();
  if (site.kind === INTERPRETED) return shadeNumber(`${language}, interpreted`, INTERPRETED_COLOUR);
  if (site.kind === STUB) return shadeNumber("Stub or builtin", STUB_COLOUR);
  if (site.tier === cFunctionTier) return shadeNumber(`${language}, C function`, lightColour);
  return site.kind === INLINED ? shadeNumber(`${language}, inlined`, lightColour) : shadeNumber(`${language}, compiled`, colour);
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

// The colour of a managed runtime's tier. Baseline compilers are lighter than optimising ones.
function tierColour(tier, { colour, lightColour, lightTiers }) {
  if (tier === "interpreted") return INTERPRETED_COLOUR;
  if (tier === "stub" || tier === "unknown") return STUB_COLOUR;
  return lightTiers.includes(tier) ? lightColour : colour;
}
