// One voice at a time: ours, or the listener's screen reader through a live region.

import { $, settings, words } from "./device.js";

const SILENCE = "data:audio/wav;base64,UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAIA+AAACABAAZGF0YQIAAAAAAA==";
const PIECE = 400; // characters for one request, so that a long text starts at once
const player = $("player"); // Safari plays only on an element that a tap has unlocked
const ready = new Map(); // sentences that must be heard when the server cannot be reached
let speaking = new AbortController();
let tones;

async function fetchSpeech(text, signal) {
  const { voice, rate } = settings();
  const response = await fetch("speech", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ text, voice, rate: Number(rate) }),
    signal,
  });
  if (!response.ok) throw new Error("no speech");
  return response.blob();
}

function prepare() {
  if (settings().speaker !== "voice") return;
  for (const text of [words.slow, words.offline]) {
    fetchSpeech(text).then((audio) => ready.set(text, audio), () => {});
  }
}

function unlock() {
  if (tones) return;
  tones = new AudioContext();
  if (player.paused) {
    player.src = SILENCE;
    player.play().catch(() => {});
  }
  prepare();
}
for (const gesture of ["click", "keydown", "paste", "drop"]) addEventListener(gesture, unlock, true);
$("settings").addEventListener("change", prepare);

function pieces(text) {
  const found = [""];
  for (const word of text.split(/\s+/)) {
    const last = found.at(-1);
    if (last.length > PIECE && (/[.,!?…] $/.test(last) || last.length > 2 * PIECE)) found.push("");
    found[found.length - 1] += `${word} `;
  }
  return found.map((piece) => piece.trim()).filter((piece) => /[\da-zа-яєіїґ]/i.test(piece));
}

function play(audio, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    URL.revokeObjectURL(player.src);
    player.src = URL.createObjectURL(audio);
    player.onended = resolve;
    player.onerror = reject;
    signal.addEventListener("abort", resolve);
    player.play().catch(reject);
  });
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function announce(text, role, signal) {
  // While the camera is open, all outside its dialog is inert.
  const region = document.querySelector(`${$("camera").open ? "dialog" : "main"} > .unseen[role=${role}]`);
  await pause(50); // the region was emptied, so the same words count as new
  if (signal.aborted) return;
  region.textContent = text;
  await pause(Math.min(text.length * 60, 8000)); // a screen reader does not tell when it is done
}

export function stop() {
  speaking.abort();
  player.pause();
  for (const region of document.querySelectorAll(".unseen[role]")) region.textContent = "";
}

// Resolves when the words have been said or stopped.
export async function say(text, role = "status") {
  stop();
  const { signal } = (speaking = new AbortController());
  if (settings().speaker === "voice") {
    try {
      for (const piece of pieces(text)) {
        const patience = AbortSignal.timeout(10000);
        await play(ready.get(piece) ?? (await fetchSpeech(piece, patience)), signal);
        if (signal.aborted) break;
      }
      return;
    } catch {
      // Our voice cannot be had, so the screen reader takes over.
    }
  }
  await announce(text, role, signal);
}

const CUES = { working: [[440], 40], done: [[660, 880], [30, 60, 30]], failed: [[330, 220], 300] };

export function cue(name) {
  const [pitches, buzz] = CUES[name];
  if (!tones) return;
  navigator.vibrate?.(buzz);
  tones.resume();
  pitches.forEach((frequency, i) => {
    const start = tones.currentTime + i * 0.08;
    const tone = new OscillatorNode(tones, { frequency });
    const volume = new GainNode(tones, { gain: 0.1 });
    volume.gain.setTargetAtTime(0, start + 0.04, 0.01);
    tone.connect(volume).connect(tones.destination);
    tone.start(start);
    tone.stop(start + 0.1);
  });
}
