// Makes a photo small enough to send, and asks the server about it.

import { words } from "./device.js";

const MOST_PIXELS = 4e6; // small print stays legible
const SMALL_FILE = 500e3;
const LOST_MS = 90e3;

export function shrink(picture, width, height, pixels = MOST_PIXELS) {
  const scale = Math.min(1, Math.sqrt(pixels / (width * height)));
  const canvas = document.createElement("canvas");
  canvas.width = Math.max(1, Math.round(width * scale));
  canvas.height = Math.max(1, Math.round(height * scale));
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  return canvas;
}

export const encode = (canvas, type = "image/jpeg") => new Promise((done) => canvas.toBlob(done, type, 0.88));

// The RGBA values of a tiny copy.
export function thumbnail(canvas) {
  const small = shrink(canvas, canvas.width, canvas.height, 400);
  return small.getContext("2d").getImageData(0, 0, small.width, small.height).data;
}

function transparent(canvas) {
  return thumbnail(canvas).some((value, i) => i % 4 === 3 && value < 250);
}

// A format that the browser cannot open goes as it is.
export async function prepare(file) {
  if (file.size <= SMALL_FILE) return file;
  try {
    const bitmap = await createImageBitmap(file); // turned upright by its EXIF
    const canvas = shrink(bitmap, bitmap.width, bitmap.height);
    bitmap.close();
    const small = await encode(canvas, transparent(canvas) ? "image/png" : "image/jpeg");
    return small && small.size < file.size ? small : file;
  } catch {
    return file;
  }
}

class Refusal extends Error {
  constructor(message, retry) {
    super(message);
    this.retry = retry;
  }
}

export async function ask(photo, read, signal) {
  const request = new AbortController();
  const timer = setTimeout(() => request.abort(), LOST_MS);
  signal.addEventListener("abort", () => request.abort());
  let response, answer;
  try {
    response = await fetch(`caption?audio=false&read=${read}`, {
      method: "POST",
      headers: { "Accept-Language": "uk", "Content-Type": "application/octet-stream" },
      body: photo,
      signal: request.signal,
    });
    answer = await response.json();
  } catch {
    throw new Refusal(words.offline, true);
  } finally {
    clearTimeout(timer);
  }
  if (!response.ok) throw new Refusal(answer.detail ?? words.offline, response.status >= 429);
  return answer;
}
