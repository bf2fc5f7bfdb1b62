// One lesson, whole: its text, anchors, relatives and history.

const MOST_RELATED = 8;
const MOST_HOLDERS = 8; // an entity that more lessons name is a topic, and ties no two of them
const ANCHOR_NOTES = {
  changed: "The code has changed since the lesson was written.",
  gone: "It is no longer in the tree.",
  unmatched: "It matches no file.",
};
const PASSAGE_NOTES = { changed: "That passage has changed since.", gone: "That passage is gone." };
const STATUS_NOTES = {
  deleted: "Its file is deleted, and that is not committed yet.",
  unreadable: "Its file cannot be read. This is the last version that could be.",
  elsewhere: "This branch does not have it.",
};
const EDIT_VERBS = {
  added: "Added",
  edited: "Edited",
  renamed: "Renamed",
  present: "Already there",
};

/** Badges for whatever is out of the ordinary. */
function marksOf(lesson) {
  return [
    lesson.ruleStates.map(ruleBadge),
    lesson.always && badge("always", "info"),
    lesson.origin !== "repo" && badge(ORIGIN_NAMES[lesson.origin].toLowerCase()),
    lesson.status !== "active" && badge(lesson.status),
    lesson.states
      .filter((state) => state !== "fresh" && state !== "none")
      .map((state) => badge(state)),
    lesson.disputed && badge("disputed", "bad"),
    lesson.warnings.length > 0 && badge("warning", "bad"),
  ];
}

function wholeLesson(lesson, terms, params) {
  const related = relatedTo(lesson);
  const past = pastOf(lesson);
  const examples = ["stops", "allows"].flatMap((key) => lesson[key].map((line) => [key, line]));
  const named = lesson.entities.filter((entity) => entity.lessons.length);
  const isOdd = lesson.id.startsWith("-") || lessons.some((l) => l !== lesson && l.id === lesson.id);
  const name = (isOdd && lesson.path) || lesson.id;
  const chip = (href, ...text) => h("a", { class: "chip", href }, text);
  const part = (title, items, draw, kind) =>
    items.length > 0 &&
    section(
      title,
      h(
        "ul",
        { class: kind },
        items.map((item) => h("li", {}, draw(item))),
      ),
    );
  return [
    h(
      "header",
      {},
      h(
        "p",
        { class: "facts" },
        h("span", {}, dot(lesson.type), label(lesson.type)),
        h("span", {}, label(lesson.confidence)),
        h("span", {}, day(lesson.time)),
        lesson.always && h("span", {}, "Always given to agents"),
      ),
      h("h2", { dir: "auto" }, highlighted(lesson.title, terms)),
      lesson.tags.length > 0 &&
        h(
          "p",
          { class: "chips" },
          lesson.tags.map((tag) => chip(address("lessons", "", { tag }), `#${tag}`)),
        ),
    ),
    noticesOf(lesson, params),
    h(
      "div",
      { class: "prose" },
      lesson.body.map((node) => prose(node, lesson, terms)),
    ),
    part("Rules", lesson.rules, (rule) => ruleRow(rule, terms), "anchors rules"),
    part("Examples", examples, (example) => exampleRow(example, terms), "examples"),
    part("Comes from", lesson.passages, (passage) => passageRow(passage, terms), "passages"),
    part("In this clone", countsOf(lesson), (text) => text, "plain counts"),
    part("Anchors", lesson.anchors, anchorRow, "anchors"),
    part(
      "Related",
      related,
      ([other, why]) => [lessonLink(other, params), h("span", { class: "aside" }, why)],
      "related",
    ),
    part("History", past, pastRow, "timeline"),
    part(
      "In the graph",
      named,
      (entity) => chip(address("graph", entity.name), dot(entity.type), entity.name),
      "chips",
    ),
    h(
      "footer",
      {},
      !(lesson.status in STATUS_NOTES) && commandButton(`git reflect show ${shellWord(name)}`),
      lesson.path && h("span", {}, lesson.path),
      lesson.source && h("span", {}, `Source: ${lesson.source}`),
    ),
  ];
}

const shellWord = (word) => (/^[\w.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function noticesOf(lesson, params) {
  const notice = (tone, ...text) => h("p", { class: `notice ${tone}` }, text);
  return [
    lesson.origin === "draft" && notice("warn", "An unreviewed draft, which only this clone has."),
    lesson.held && notice("info", "Anyone may have written it, so no agent sees it until approval."),
    lesson.origin === "user" && notice("info", "A personal lesson, which the team does not see."),
    lesson.status === "retired" &&
      notice("", lesson.reason ? `Retired: ${lesson.reason}` : "Retired."),
    lesson.successor && notice("", "Superseded by ", lessonLink(lesson.successor, params)),
    lesson.status in STATUS_NOTES && notice("warn", STATUS_NOTES[lesson.status]),
    lesson.faults.map((fault) => notice("bad", `Its file has a fault: ${fault}.`)),
    lesson.warnings.map((warning) => notice("bad", `Warning: this lesson ${warning}.`)),
  ];
}

function ruleRow(rule, terms) {
  const note = rule.note ? h("span", { class: "aside" }, rule.note) : null;
  return [h("div", {}, ruleWords(rule, terms), note), ruleBadge(rule.state)];
}

function exampleRow([key, line], terms) {
  return [badge(key, key === "stops" ? "bad" : "good"), h("code", {}, highlighted(line, terms))];
}

function passageRow({ at, state, text }, terms) {
  const place = at.replace(/(:(\d+))-\2$/, "$1");
  return [
    text ? h("blockquote", { dir: "auto" }, highlighted(text, terms)) : null,
    h("span", { class: "aside" }, h("code", {}, place), " ", PASSAGE_NOTES[state]),
  ];
}

function countsOf({ counts, rules }) {
  if (!counts) return [];
  return [
    `Served ${plural(counts.served, "time", "times")}`,
    rules.length > 0 && `Stopped ${plural(counts.stopped, "call", "calls")}`,
    counts.stopped > 0 && `Last stopped one on ${day(counts.last_stopped)}`,
    counts.overridden > 0 && `Overridden ${plural(counts.overridden, "time", "times")}`,
    counts.repeated > 0 && `Corrected again ${plural(counts.repeated, "time", "times")}`,
  ].filter(Boolean);
}

function anchorRow({ at, state, was }) {
  const note = was ? `It was at ${was}.` : ANCHOR_NOTES[state];
  return [
    h("div", {}, h("code", {}, at), note && h("span", { class: "aside" }, note)),
    badge(state),
  ];
}

/** [lesson, why] pairs: stated links first, then those that share the rarest entity. */
function relatedTo(lesson) {
  const found = new Map();
  const add = (other, why) => other !== lesson && !found.has(other) && found.set(other, why);
  const verb = (word) => word.replaceAll("_", " ");
  for (const [word, place] of lesson.links) add(lessons[place], `this one ${verb(word)} it`);
  for (const other of lessons) {
    if (other.successor === lesson) add(other, "superseded by this one");
    for (const [word, place] of other.links)
      if (lessons[place] === lesson) add(other, `${verb(word)} this one`);
  }
  const room = Math.max(found.size, MOST_RELATED);
  const rare = lesson.entities.filter((entity) => entity.lessons.length <= MOST_HOLDERS);
  for (const entity of rare.sort((a, b) => a.lessons.length - b.lessons.length)) {
    for (const other of entity.lessons)
      if (other !== lesson.successor) add(other, `also about ${entity.name}`);
  }
  return [...found].slice(0, room);
}

/** Newest first. */
function pastOf(lesson) {
  const edits = lesson.edits.map(([action, place]) => {
    const { id, time, subject } = store.commits[place];
    return { time, what: [EDIT_VERBS[action], " in ", h("code", {}, id)], note: subject };
  });
  const feedback = lesson.feedback.toReversed().map(({ kind, time, by, note }) => {
    const what = `${kind === "confirm" ? "Confirmed" : "Disputed"} by ${by === "person" ? "a person" : by}`;
    return { kind, time, what, note };
  });
  const change = lesson.status === "deleted" ? "Deleted" : "Edited";
  const pending = lesson.uncommitted
    ? [{ what: edits.length ? `${change}, and not committed yet` : "Not committed yet" }]
    : [];
  return [...pending, ...[...feedback, ...edits].sort((a, b) => b.time - a.time)];
}

function pastRow({ kind, time, what, note }) {
  return [
    dot(kind),
    h("div", {}, what, note ? h("span", { class: "aside", dir: "auto" }, note) : null),
    time !== undefined && h("span", { class: "when" }, day(time)),
  ];
}
