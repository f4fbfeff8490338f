// The demo's register. It calls the real API, as docs/guides/handle-each-answer.md says to.
import { $, money, pause, random } from "./counter.js";

const { key, store, currency } = $("register").dataset;
const ENDINGS = {
  cancelled: "The sale is cancelled. Nothing was charged.",
  expired: "Nobody paid in time. Nothing was charged.",
};
const say = (text) => ($("status").textContent = text);
const explain = (problem) => `${problem.detail} (${problem.decline_code ?? problem.code})`;

function show(step, text) {
  for (const form of $("register").querySelectorAll("form")) form.hidden = form.id !== step;
  $("clear").hidden = true;
  say(text);
  if (step) $(step).focus({ preventScroll: true });
  if (step && step !== "waiting") $("register").scrollIntoView({ block: "nearest" });
}

// Repeat under the same key until the answer is final. Only a problem has a `code`.
async function ask(path, body, idempotencyKey) {
  const request = { headers: { Authorization: `Bearer ${key}` } };
  if (body) {
    Object.assign(request, { method: "POST", body: JSON.stringify(body) });
    request.headers["Idempotency-Key"] = idempotencyKey;
  }
  for (;;) {
    const response = await fetch(path, request).catch(() => null);
    const answer = await response?.json().catch(() => null);
    if (answer?.code === "reader_offline") return answer;
    if (answer && response.status < 500 && !response.headers.has("Retry-After")) return answer;
    say("No answer yet. Asking again…");
    await pause(1000);
  }
}

function printReceipt(sale) {
  const { brand, last4 } = sale.card;
  const lines = {
    Paid: money(sale.amount_captured, currency),
    Tip: money(sale.tip, currency),
    Card: brand && `${brand[0].toUpperCase()}${brand.slice(1)} ending ${last4}`,
    Approval: sale.receipt.approval_code,
  };
  const cell = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const printed = Object.entries(lines).filter(([, value]) => value);
  $("receipt").querySelector("dl").replaceChildren(
    ...printed.flatMap(([name, value]) => [cell("dt", name), cell("dd", value)]),
  );
  $("story").href = `/admin/payments/payment/${sale.payment_id}/change/`;
  show("receipt", "Paid.");
}

// At a store whose own terminal reads the card, and sends Till a token.
async function sellByToken(order, token) {
  show(null, "Asking the bank…");
  const card = { payment_method: `${token}__${random()}`, entry_mode: "contactless" };
  const hold = await ask("/v1/holds", { ...order, ...card }, random());
  if (hold.code) return show("ring", explain(hold));
  show("tip", "Approved. Add a tip?");
  $("tip").onsubmit = async ({ submitter }) => {
    show(null, "Asking the bank…");
    const sale = await ask(`/v1/holds/${hold.hold_id}/capture`, { tip: Number(submitter.value) }, random());
    if (sale.code) show("tip", explain(sale));
    else printReceipt(sale);
  };
}

// At a store with a reader. The sale is written down first, so a reloaded page carries on with it.
async function sellByReader(sale) {
  sessionStorage.setItem(store, JSON.stringify(sale));
  $("due").textContent = money(sale.order.amount, currency);
  show("waiting", "Waking the reader…");
  $("waiting").onsubmit = () => {
    say("Cancelling…"); // The customer may be quicker, so only the payment says how it ends.
    ask("/v1/holds/cancel", { hold_key: sale.key }, `${sale.key} cancel`);
  };
  const outcome = await checkOut(sale);
  sessionStorage.removeItem(store);
  if (outcome.captured_at) return printReceipt(outcome);
  show("ring", describeFailure(outcome));
  if (outcome.busy_with) offerToCancel(outcome.busy_with);
}

// Gives the payment as it has ended, or a problem.
async function checkOut(sale) {
  let payment = await ask("/v1/checkouts", { ...sale.order, ask_for_tip: true }, sale.key);
  const path = `/v1/payments/${payment.payment_id}?wait=25`;
  if (payment.code) return payment.code === "invalid_state" ? { state: "cancelled" } : payment;
  while (payment.state === "pending") {
    say(payment.release_reason ? "Cancelling…" : "Waiting for the customer's card…");
    payment = await ask(path);
  }
  if (payment.state !== "authorized") return payment;
  say("Approved. Capturing…");
  const captured = await ask(`/v1/holds/${payment.hold_id}/capture`, {}, `${sale.key} capture`);
  if (!captured.code) return captured;
  // A cancel has won, or the capture was declined. Either way, leave nothing on the card.
  await ask("/v1/holds/cancel", { hold_key: sale.key }, `${sale.key} cancel`);
  return ask(path);
}

function describeFailure(outcome) {
  if (outcome.code) return explain(outcome);
  if (outcome.decline_code === "customer_cancelled") return "The customer cancelled. Nothing was charged.";
  return ENDINGS[outcome.state] ?? `The payment failed (${outcome.decline_code}). Nothing was charged.`;
}

function offerToCancel(paymentId) {
  $("clear").hidden = false;
  $("clear").onclick = async () => {
    const other = await ask(`/v1/payments/${paymentId}`);
    // One that has been paid since is no longer in the way.
    if (["created", "pending"].includes(other.state)) await ask(`/v1/holds/${other.hold_id}/cancel`, {}, random());
    show("ring", "The reader is free.");
  };
}

$("register").addEventListener("submit", (event) => event.preventDefault());
$("receipt").onsubmit = () => show("ring", "Pick an item.");
$("ring").onsubmit = ({ target }) => {
  const [item, card] = target.querySelectorAll("select");
  const order = { amount: Number(item.value), currency, reference: item.selectedOptions[0].dataset.name };
  if (card) sellByToken(order, card.value);
  else sellByReader({ order, key: random() });
};
if (sessionStorage.getItem(store)) sellByReader(JSON.parse(sessionStorage.getItem(store)));
