// What stays on the device: the listener's choices and the last few descriptions.

const KEPT = 10;
export const $ = (id) => document.getElementById(id);
export const words = JSON.parse($("words").textContent);

function load(key, otherwise) {
  try {
    return JSON.parse(localStorage.getItem(key)) ?? otherwise;
  } catch {
    return otherwise; // storage is turned off
  }
}

function store(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {
    // The page works without it.
  }
}

export const settings = () => Object.fromEntries(new FormData($("settings")));

for (const [name, value] of Object.entries(load("settings", {}))) {
  const field = $("settings").elements[name];
  if ([...(field ?? [])].some((choice) => choice.value === value)) field.value = value;
}
$("settings").addEventListener("change", () => store("settings", settings()));

let history = load("history", []);

function showHistory() {
  const item = (textContent) => Object.assign(document.createElement("li"), { textContent });
  $("history").replaceChildren(...history.map(item));
  $("history-empty").hidden = history.length > 0;
}

function keep(descriptions) {
  history = descriptions.slice(0, KEPT);
  store("history", history);
  showHistory();
}

export const remember = (text) => keep([text, ...history]);
export const forget = () => keep([]);
showHistory();
