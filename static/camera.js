// The live camera: a shutter, and a mode that keeps describing.

import { $, words } from "./device.js";
import { ask, encode, shrink, thumbnail } from "./upload.js";
import { stop } from "./voice.js";

const FOLLOW_PIXELS = 1e6;
const REST_MS = 500;
const MOVED = 8; // the mean change of a colour value, of 255, that is more than sensor noise
const video = $("viewfinder");
let following;

const frame = (pixels) => shrink(video, video.videoWidth, video.videoHeight, pixels);

function moved(before, now) {
  if (before?.length !== now.length) return true;
  return now.reduce((sum, value, i) => sum + Math.abs(value - before[i]), 0) / (now.length * 0.75) > MOVED;
}

// A caption that only rewords the last one is no news.
function differs(before, now) {
  const gist = (answer) => new Set((answer.caption ?? answer.spoken).toLowerCase().match(/[\p{L}’]{3,}/gu));
  if (!before) return true;
  const [old, fresh] = [gist(before), gist(now)];
  return [...fresh].filter((word) => old.has(word)).length <= 0.6 * Math.max(old.size, fresh.size);
}

function unfollow() {
  following?.abort();
  following = undefined;
  $("follow").setAttribute("aria-pressed", "false");
}

// A frame is taken only when the last answer has been said, so none ever waits in a queue.
async function follow({ tell, fail }) {
  const { signal } = (following = new AbortController());
  $("follow").setAttribute("aria-pressed", "true");
  let seen, said;
  while (!signal.aborted) {
    const canvas = frame(FOLLOW_PIXELS);
    const look = thumbnail(canvas);
    if (moved(seen, look)) {
      try {
        const photo = await encode(canvas);
        const answer = await ask(photo, false, signal);
        seen = look;
        if (!signal.aborted && differs(said, answer)) await tell((said = answer), photo);
      } catch (error) {
        if (signal.aborted) return;
        unfollow();
        fail(error.message);
      }
    }
    await new Promise((resolve) => setTimeout(resolve, REST_MS));
  }
}

async function open(fail) {
  if (!navigator.mediaDevices) return fail(words.camera_insecure);
  try {
    const wanted = { facingMode: "environment", width: { ideal: 1920 } };
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: wanted });
    $("live-text").textContent = "";
    $("camera").showModal();
    await video.play();
  } catch (error) {
    if (error.name === "AbortError" && video.srcObject === null) return; // closed at once
    $("camera").close();
    fail(error.name === "NotAllowedError" ? words.camera_refused : words.camera_missing);
  }
}

export function connectCamera(page) {
  $("live").onclick = () => open(page.fail);
  $("close").onclick = () => $("camera").close();
  $("follow").onclick = () => (following ? unfollow() : follow(page));
  $("shutter").onclick = async () => {
    unfollow();
    if (video.videoWidth) page.describe(await encode(frame()));
  };
  $("camera").onclose = () => {
    if (following) stop();
    unfollow();
    video.srcObject?.getTracks().forEach((track) => track.stop());
    video.srcObject = null;
  };
}
