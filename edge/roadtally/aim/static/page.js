// Talking to the node. What it says, and what users have typed, is only ever set as text.

import { Editor } from "./editor.js";

const $ = (id) => document.getElementById(id);
const PICTURE_MS = 120, STATE_MS = 700, DRAFT_MS = 300, CLOCK_OFF_S = 3;
const editor = new Editor(changed);
let session = localStorage.getItem("session") ?? "";
let open = false, edits = 0, savedEdits = 0, closesMs = Infinity, draftTimer;

async function ask(path, body) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { "X-Session": session, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout?.(path === "selftest" ? 200000 : 20000),
  }).catch(() => { throw new Error("the node does not answer; check this phone's Wi-Fi"); });
  if (response.status === 401 && open) shut();
  if (!response.ok) throw new Error((await response.json()).error);
  return path === "picture" ? response.blob() : response.json();
}

function say(id, words, wrong = false) {
  $(id).textContent = words && words[0].toUpperCase() + words.slice(1) + (wrong ? "." : "");
  $(id).className = wrong ? "wrong" : "";
}

function list(id, items) {
  const row = ([textContent, className = ""]) => Object.assign(document.createElement("li"), { textContent, className });
  $(id).replaceChildren(...items.map(row));
}

function action(id, said, work) {
  $(id).onclick = async () => {
    $(id).disabled = true;
    await work().catch((error) => say(said, error.message, true));
    $(id).disabled = false;
  };
}

async function repeat(work, pauseMs) {
  while (open) {
    try {
      if (!document.hidden) await work();
    } catch (error) {
      if (performance.now() > closesMs) shut();
      else say("blind", `${error.message}.`);
    }
    await new Promise((resume) => setTimeout(resume, pauseMs));
  }
}

function changed() {
  edits++;
  say("said", "Not saved yet.");
  clearTimeout(draftTimer);
  draftTimer = setTimeout(async () => {
    try {
      await ask("draft", editor.values());
    } catch (error) {
      say("said", error.message, true);
    }
  }, DRAFT_MS);
}

async function showPicture() {
  const jpeg = await ask("picture"), picture = $("picture"), old = picture.src;
  if (!jpeg.size || !open) return;
  picture.src = URL.createObjectURL(jpeg);
  await picture.decode();
  URL.revokeObjectURL(old);
  const aspect = picture.naturalWidth / picture.naturalHeight;
  if (aspect !== editor.drawing.aspect) {
    $("frame").style.setProperty("--aspect", editor.drawing.aspect = aspect);
    editor.show();
  }
}

async function showState() {
  const state = await ask("state"), lines = editor.plan.lines;
  if (!open) return;
  closesMs = performance.now() + 1000 * (state.left_s - 1);
  $("left").textContent = `closes in ${Math.floor(state.left_s / 60)}:${String(state.left_s % 60).padStart(2, "0")}`;
  say("blind", state.live ? "" : state.trouble || "Waiting for the camera. If no picture comes, run the self-test.");
  editor.drawing.trails = state.trails;
  editor.drawing.drawTrails();
  if (state.judged && !lines.length && !edits) await propose();

  let verdict = ["Keep the camera still while a few road users pass. If they leave no trail, they are too small."];
  if (state.judged) verdict = lines.length ? ["The picture and the lines look good.", "pass"] : ["Add a line."];
  list("advice", state.advice.length ? state.advice.map((words) => [words, "warn"]) : state.live ? [verdict] : []);
  list("crossings", state.crossings.map((each) => {
    const speed = each.speed_kmh === null ? "" : `, ${Math.round(each.speed_kmh)} km/h`;
    return [`${each.number}. ${each.class}, ${each.direction}, at ${each.line}${speed}`];
  }));
  $("counting").textContent = state.node_events === null
    ? "These are a trial. The node is not counting now."
    : `These are a trial. The node is running, and has counted ${state.node_events} on its saved lines while you watched.`;

  const nodeMs = 1000 * state.unix_s, off = Math.abs(nodeMs - Date.now()) > 1000 * CLOCK_OFF_S;
  const standing = off ? "and differs from this phone's" : state.clock_set ? "and is set" : "but has not been set";
  $("time").textContent = `The node's clock says ${new Date(nodeMs).toLocaleString()}, ${standing}.`;
}

async function propose() {
  editor.place(await ask("proposal"), Math.max(0, editor.plan.lines.length - 1));
}

function shut() {
  open = false;
  localStorage.removeItem("session");
  $("picture").removeAttribute("src");
  $("left").textContent = "";
  document.querySelector("main").hidden = true;
  $("closed").hidden = false;
}

async function start(secret) {
  try {
    if (secret) localStorage.setItem("session", session = (await ask("enter", { secret })).session);
    const { node, plan } = await ask("plan");
    $("node").textContent = node;
    editor.load(plan);
  } catch (error) {
    $("door").hidden = false;
    if (secret) say("door-said", error.message, true);
    return;
  }
  $("journal").elements.session.value = session;
  $("door").hidden = $("closed").hidden = open = true;
  document.querySelector("main").hidden = false;
  repeat(showPicture, PICTURE_MS);
  repeat(showState, STATE_MS);
}

// The same link again, on the phone that used it, goes on with its session.
async function follow() {
  const secret = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  if (!open && session) await start();
  if (!open) await start(secret);
}

action("propose", "said", propose);
action("save", "said", async () => {
  const saving = edits;
  clearTimeout(draftTimer);
  await ask("save", editor.values());
  savedEdits = saving;
  if (edits === saving) say("said", "Saved.");
});
action("clock", "chore-said", async () => {
  await ask("clock", { unix_s: Date.now() / 1000 });
  say("chore-said", "The clock is set from this phone.");
});
action("selftest", "chore-said", async () => {
  list("checks", []);
  say("chore-said", "Testing, for up to half a minute.");
  const { ok, checks } = await ask("selftest", {}), order = ["fail", "warn", "pass"];
  checks.sort((first, second) => order.indexOf(first.status) - order.indexOf(second.status));
  const words = (each) => `${each.status}: ${each.name}, ${each.measured}\n${each.advice && "→"} ${each.advice}`.trim();
  list("checks", checks.map((each) => [words(each), each.status]));
  say("chore-said", ok ? "The self-test passed." : "The self-test failed", !ok);
});
action("leave", "chore-said", async () => {
  if (edits !== savedEdits && !confirm("Close without saving the lines?")) return;
  await ask("leave", {});
  shut();
});
$("door").onsubmit = (event) => {
  event.preventDefault();
  start($("key").value);
};
addEventListener("hashchange", follow);
follow();
