// The header, the theme, the keys, and which view is showing.

const VIEWS = new Map(
  Object.entries({
    lessons: lessonsView,
    graph: graphView,
    risk: riskView,
    calibration: calibrationView,
    attention: attentionView,
  }),
);
const tabs = [...document.querySelectorAll(".top nav a")];
let shownView;

function showRoute() {
  const route = currentRoute();
  if (!VIEWS.has(route.view)) {
    go(address("lessons", decoded(route.view)), { replace: true }); // a bare #ID
    return;
  }
  const element = byId(`view-${route.view}`);
  const losesFocus =
    shownView &&
    shownView !== element &&
    !byId("keys").open &&
    !document.activeElement.closest(".top");
  for (const [place, name] of [...VIEWS.keys()].entries()) {
    byId(`view-${name}`).hidden = name !== route.view;
    tabs[place].ariaCurrent = name === route.view ? "page" : null;
  }
  // Coming back to the lessons finds them as they were left.
  if (route.view === "lessons") tabs[0].href = address("lessons", route.item, route.params);
  const subject = VIEWS.get(route.view).show(route);
  document.title = visible(`${subject || label(route.view)} · ${store.repo}`);
  if (losesFocus) element.focus({ preventScroll: true });
  shownView = element;
}

/** Read a preference, or keep one. A browser may refuse storage to a file. */
function preference(name, value) {
  try {
    if (value !== undefined) localStorage.setItem(`reflectgit.${name}`, value);
    return localStorage.getItem(`reflectgit.${name}`);
  } catch {
    return null;
  }
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** With no theme, it follows the system. */
function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").ariaPressed = theme ? theme === "dark" : systemIsDark.matches;
}

function switchTheme() {
  const dark = byId("theme").ariaPressed !== "true";
  const theme = dark === systemIsDark.matches ? "" : dark ? "dark" : "light";
  preference("theme", theme);
  setTheme(theme);
}

const SHORTCUTS = new Map([
  ["/", lessonsView.focusSearch],
  ["f", lessonsView.focusFilters],
  ["j", () => lessonsView.move(1)],
  ["k", () => lessonsView.move(-1)],
  ["t", switchTheme],
  ["?", () => byId("keys").showModal()],
  ...tabs.map((tab, place) => [String(place + 1), () => go(tab.hash)]),
]);

addEventListener("keydown", (event) => {
  const isTaken =
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    event.target.closest("[type=search], select, dialog");
  if (isTaken || !byId("shortcuts").checked || !SHORTCUTS.has(event.key)) return;
  event.preventDefault();
  SHORTCUTS.get(event.key)();
});
addEventListener("route", showRoute);
systemIsDark.addEventListener("change", () => setTheme(document.documentElement.dataset.theme));
byId("theme").addEventListener("click", switchTheme);
byId("help").addEventListener("click", SHORTCUTS.get("?"));
byId("close-keys").addEventListener("click", () => byId("keys").close());
byId("skip").addEventListener("click", () => shownView.focus());
byId("shortcuts").addEventListener("change", (event) =>
  preference("shortcuts", event.target.checked),
);

byId("shortcuts").checked = preference("shortcuts") !== "false";
byId("private").hidden = lessons.every((lesson) => lesson.origin === "repo" && !lesson.counts);
fill(byId("repo"), store.repo);
fill(byId("snapshot"), [store.branch, store.head, day(store.now)].filter(Boolean).join(" · "));
fill(byId("urgent"), number(attentionView.urgent)).hidden = !attentionView.urgent;
setTheme(preference("theme") ?? "");
showRoute();
// After the first paint, so that the first key typed need not wait for it.
setTimeout(() => lessons.forEach(searchable), 100);
