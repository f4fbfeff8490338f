// The demo's drawn card reader. It knows nothing of the register or of Till: it shows the screen of
// the sandbox's pretend reader, and works that reader's controls as a customer would.
import { $, money, pause, random } from "./counter.js";

const LOOK_EVERY_MS = 400;
const RESULT_STAYS_MS = 5000;
const RESULTS = {
  approved: "Approved",
  declined: "Declined",
  cancelled: "Cancelled",
  customer_cancelled: "Cancelled",
  timed_out: "Timed out",
};
const { url, csrf } = $("reader").dataset;
const keys = [$("stop"), ...$("wallet").querySelectorAll("button")];
let screen = { state: "idle" };
let endedAt = 0;
let turn = Promise.resolve();

// One request at a time, so that an old screen never replaces a newer one.
function control(method, body) {
  const request = { method, headers: { "X-CSRFToken": csrf }, body: body && JSON.stringify(body) };
  turn = turn.then(async () => {
    const response = await fetch(url, request).catch(() => null);
    const answer = response?.ok && (await response.json().catch(() => null));
    if (answer) update(answer, { wasPressed: method !== "GET" });
    else if (response?.status !== 409) update({ state: "unreachable" }, { wasPressed: false });
  });
  return turn;
}

function update(next, { wasPressed }) {
  const before = screen;
  screen = next;
  if (next.state === "idle" && ["waiting", "authorizing"].includes(before.state)) endedAt = Date.now();
  if (wasPressed || next.is_offline !== before.is_offline) $("offline").checked = Boolean(next.is_offline);
  const isNewSale = next.state === "waiting" && before.state !== "waiting";
  if (isNewSale) $("tips").querySelector("input").checked = true;
  draw();
  if (isNewSale) $("reader").scrollIntoView({ block: "nearest" }); // On a phone it is below the register.
}

const takesCard = () => screen.state === "waiting" && !screen.is_offline;

function chosenTip() {
  const percent = screen.asks_for_tip ? Number($("tips").querySelector(":checked").value) : 0;
  return Math.round((screen.amount * percent) / 100);
}

// The screen's look, its amount if it has one, and its words.
function contents() {
  if (screen.state === "unreachable") return ["offline", null, "The sandbox does not answer"];
  if (screen.is_offline) return ["offline", null, "No connection"];
  if (screen.state === "waiting") return ["waiting", screen.amount + chosenTip(), "Tap a card"];
  if (screen.state === "authorizing") return ["authorizing", null, "Authorizing…"];
  if (Date.now() - endedAt > RESULT_STAYS_MS || !screen.last_result) return ["idle", null, "Ready"];
  const { outcome, amount } = screen.last_result;
  return [outcome, outcome === "approved" ? amount : null, RESULTS[outcome]];
}

function draw() {
  const [look, amount, message] = contents();
  $("screen").className = look;
  // Text that is written again is read aloud again.
  for (const [id, text] of [["total", amount ? money(amount, screen.currency) : ""], ["message", message]]) {
    if ($(id).textContent !== text) $(id).textContent = text;
  }
  $("tips").hidden = !(takesCard() && screen.asks_for_tip);
  // Unlike `disabled`, this leaves the focus on a key that has just been pressed.
  for (const key of keys) key.setAttribute("aria-disabled", !takesCard());
}

$("tips").onchange = draw;
$("offline").onchange = () => control("PATCH", { is_offline: $("offline").checked });
for (const key of keys) {
  key.onclick = () => {
    if (!takesCard()) return;
    if (key === $("stop")) control("PATCH", { presses_cancel: true });
    else control("POST", { token: `${key.value}__${random()}`, tip: chosenTip() });
  };
}

for (;;) {
  if (!document.hidden) await control("GET");
  await pause(LOOK_EVERY_MS);
}
