// The store as it was when the page was written, with its cross-references resolved.

const store = JSON.parse(byId("data").textContent);
const { lessons, entities } = store;
const lessonByKey = new Map();

const NONE = Object.freeze([]);
const LISTS = [
  "tags",
  "body",
  "rules",
  "stops",
  "allows",
  "passages",
  "faults",
  "warnings",
  "anchors",
  "edits",
  "feedback",
  "entities",
  "links",
  "relations",
];

for (const entity of entities) entity.lessons = [];

for (const lesson of lessons) {
  for (const name of LISTS) lesson[name] ??= NONE;
  lesson.title ??= lesson.id;
  // Two files can claim one id, and each still needs an address.
  lesson.key = lessonByKey.has(lesson.id)
    ? (lesson.path ?? `${lesson.origin}:${lesson.id}`)
    : lesson.id;
  lessonByKey.set(lesson.key, lesson);
  lesson.time =
    Date.parse(lesson.created) / 1000 || store.commits[lesson.edits.at(-1)?.[1]]?.time || store.now;
  lesson.confirmed = lesson.feedback.filter((event) => event.kind === "confirm").length;
  lesson.states = lesson.anchors.length
    ? [...new Set(lesson.anchors.map((a) => a.state))]
    : ["none"];
  lesson.ruleStates = [...new Set(lesson.rules.map((rule) => rule.state))];
  lesson.isInForce = ["block", "warn", "paused"].some((each) => lesson.ruleStates.includes(each));
  lesson.successor = lessons[lesson.successor];
  lesson.entities = lesson.entities.map((place) => entities[place]);
  if (lesson.status === "active") for (const entity of lesson.entities) entity.lessons.push(lesson);
}

/** The lesson with this id, or the only one whose id starts so. */
function findLesson(key) {
  if (!key || lessonByKey.has(key)) return lessonByKey.get(key);
  const fitting = lessons.filter((lesson) => lesson.id.toLowerCase().startsWith(key.toLowerCase()));
  return fitting.length === 1 ? fitting[0] : undefined;
}

function addTo(counts, key, amount = 1) {
  counts.set(key, (counts.get(key) ?? 0) + amount);
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
