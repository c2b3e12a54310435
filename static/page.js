// The page: a photo comes in by any way, and its description is shown and said.

import { connectCamera } from "./camera.js";
import { $, forget, remember, words } from "./device.js";
import { ask, prepare } from "./upload.js";
import { cue, say, stop } from "./voice.js";

const SLOW_MS = 8000;
const root = document.documentElement;
let photo, answer;
let asking = new AbortController();

function showPhoto(file) {
  photo = file;
  URL.revokeObjectURL($("preview").src);
  $("preview").src = URL.createObjectURL(file);
}

// Old words never stay beside a new photo.
function show(text, fresh) {
  answer = fresh;
  $("problem").hidden = true;
  $("problem").removeAttribute("role");
  $("spoken").textContent = $("live-text").textContent = text;
  $("spoken").classList.toggle("hint", !answer);
  const unsaid = answer?.notes.filter((note) => !text.includes(note.message)) ?? [];
  $("notes").textContent = unsaid.map((note) => note.message).join(" ");
  $("text").textContent = answer?.text ?? "";
  $("printed").hidden = !answer?.text;
}

function tell(fresh, file) {
  if (file) showPhoto(file);
  show(fresh.spoken, fresh);
  remember(fresh.spoken);
  return say(fresh.spoken);
}

function fail(message, retry) {
  $("error").textContent = $("live-text").textContent = message;
  $("problem").hidden = false;
  $("retry").hidden = !retry;
  $("retry").onclick = () => {
    $("take").focus(); // this button is about to go
    retry();
  };
  cue("failed");
  say(message, "alert");
}

async function describe(file, read = false) {
  asking.abort();
  const { signal } = (asking = new AbortController());
  stop();
  cue("working");
  show(read ? words.reading : words.working);
  showPhoto(file);
  root.classList.add("working");
  const slow = setTimeout(() => signal.aborted || say(words.slow), SLOW_MS);
  try {
    const fresh = await ask(await prepare(file), read, signal);
    if (signal.aborted) return;
    cue("done");
    tell(fresh);
  } catch (error) {
    if (signal.aborted) return;
    show(words.waiting);
    fail(error.message, error.retry && (() => describe(file, read)));
  } finally {
    clearTimeout(slow);
    if (!signal.aborted) root.classList.remove("working");
  }
}

function repeat() {
  if (!$("problem").hidden) say($("error").textContent, "alert");
  else say(answer?.spoken ?? (photo ? $("spoken").textContent : words.no_photo));
}

async function copy() {
  if (!answer) return fail(words.no_photo);
  const said = answer.text.split("\n").every((line) => answer.spoken.includes(line));
  try {
    await navigator.clipboard.writeText(said ? answer.spoken : `${answer.spoken}\n\n${answer.text}`);
    say(words.copied);
  } catch {
    fail(words.not_copied);
  }
}

function receive(event, files) {
  if (!files.length) return;
  event.preventDefault();
  describe(files[0]);
}

for (const input of [$("image"), $("capture")]) {
  input.onchange = (event) => {
    receive(event, input.files);
    input.value = ""; // so that the same photo can be chosen again
  };
}
$("take").onclick = () => $("capture").click();
$("choose").onclick = () => $("image").click();
$("read").onclick = () => (photo ? describe(photo, true) : fail(words.no_photo));
$("repeat").onclick = $("live-repeat").onclick = repeat;
$("stop").onclick = $("live-stop").onclick = stop;
$("copy").onclick = copy;
$("clear").onclick = () => {
  forget();
  say(words.cleared);
};
$("preview").onload = () => ($("preview").hidden = false);
$("preview").onerror = () => ($("preview").hidden = true);

addEventListener("paste", (event) => receive(event, event.clipboardData.files));
addEventListener("dragover", (event) => {
  event.preventDefault();
  root.classList.add("dragging");
});
addEventListener("dragleave", () => root.classList.remove("dragging"));
addEventListener("drop", (event) => {
  root.classList.remove("dragging");
  receive(event, event.dataTransfer.files);
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape") stop();
  if (event.altKey && event.code === "KeyR") {
    event.preventDefault();
    repeat();
  }
});
connectCamera({ describe, tell, fail });
root.classList.add("js");

// A photo shared from another app arrives already described.
const served = JSON.parse($("served").textContent);
if (served) {
  const bytes = atob($("preview").src.split(",")[1]);
  tell(served, new Blob([Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))]));
}
