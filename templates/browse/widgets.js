// Wording and small parts that the views share.

const NUMBER = new Intl.NumberFormat("en");
const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const TONES = new Map(
  Object.entries({
    fresh: "good",
    moved: "info",
    changed: "warn",
    gone: "bad",
    unmatched: "warn",
    draft: "warn",
    personal: "info",
  }),
);

// Each state of a rule, with its name and its tone.
const RULE_STATES = {
  block: ["blocks", "bad"],
  warn: ["warns", "warn"],
  paused: ["paused", "info"],
  waiting: ["waiting", "info"],
  invalid: ["invalid", "bad"],
  expired: ["expired", ""],
  off: ["not applied", ""],
};

const number = (value) => NUMBER.format(value);
const plural = (count, noun, many = `${noun}s`) => `${number(count)} ${count === 1 ? noun : many}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const label = (word) => sentence(word.replace(/_|(?<=^single)-/g, " "));

function day(seconds) {
  const date = new Date(seconds === null ? NaN : seconds * 1000);
  return Number.isNaN(date.getTime()) ? "undated" : DATE.format(date);
}

const badge = (text, tone = TONES.get(text) ?? "") => h("span", { class: `badge ${tone}` }, text);
const dot = (kind) => h("span", { class: "dot", "data-kind": kind, "aria-hidden": "true" });
const section = (title, ...children) => h("section", {}, h("h3", {}, title), children);
const heading = (title, lead) =>
  h("header", {}, h("h2", {}, title), h("p", { class: "lead" }, lead));

const ruleBadge = (state) => badge(...RULE_STATES[state]);

/** A rule in words. Every second part is a pattern. */
function ruleWords({ words }, terms = NONE) {
  return words.map((text, n) => {
    const marked = highlighted(text, terms);
    return n % 2 ? h("code", {}, marked) : marked;
  });
}

function lessonLink(lesson, params) {
  return h("a", { href: address("lessons", lesson.key, params), dir: "auto" }, lesson.title);
}

function emptyState(title, advice, ...commands) {
  return h(
    "div",
    { class: "empty" },
    h("h2", {}, title),
    h("p", {}, advice),
    commands.map(commandButton),
  );
}

function commandButton(command) {
  const copy = async (event) => {
    const code = event.currentTarget.firstChild;
    try {
      await navigator.clipboard.writeText(code.textContent);
      toast("Copied");
    } catch {
      getSelection().selectAllChildren(code);
      toast("Selected, and ready to copy");
    }
  };
  const attributes = {
    class: "command",
    title: "Copy",
    "aria-label": `Copy ${command}`,
    onclick: copy,
  };
  return h("button", attributes, h("code", {}, command));
}

function toast(message) {
  const note = h("span", {}, message);
  fill(byId("toast"), note);
  setTimeout(() => note.remove(), 1600);
}

/** Figures as [value, name] pairs. */
function figures(...pairs) {
  const figure = ([value, name]) => h("div", {}, h("dt", {}, name), h("dd", {}, value));
  return h("dl", { class: "figures" }, pairs.map(figure));
}

/** The first cell of each row heads it. */
function table(name, columns, rows) {
  const row = ([first, ...rest]) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, first),
      rest.map((cell) => h("td", {}, cell)),
    );
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      columns.map((column) => h("th", { scope: "col" }, column)),
    ),
  );
  const whole = h("table", { "aria-label": name }, head, h("tbody", {}, rows.map(row)));
  return h("div", { class: "table" }, whole);
}

/** A list that shows its first few items, and more on request. */
function longList(items, draw, first = 10) {
  const list = h("ul", { class: "rows" });
  const more = h("button", { class: "link more", onclick: () => extend(100).focus() });
  function extend(count) {
    const next = items.slice(list.children.length, list.children.length + count);
    const added = next.map((item) => h("li", { tabindex: -1 }, draw(item)));
    list.append(...added);
    const left = items.length - list.children.length;
    fill(more, left > 100 ? `Show 100 more of ${number(left)}` : `Show ${left} more`).hidden =
      !left;
    return added[0];
  }
  extend(first);
  return [list, more];
}
