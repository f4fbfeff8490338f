// What the demo's register and its reader have in common.
export const $ = (id) => document.getElementById(id);
export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
// No run of its digits is long enough to be taken for a card number.
export const random = () => crypto.getRandomValues(new Uint32Array(4)).join("x");

export function money(minorUnits, currency) {
  const format = new Intl.NumberFormat("en-US", { style: "currency", currency });
  return format.format(minorUnits / 10 ** format.resolvedOptions().maximumFractionDigits);
}
