// Match and rank lessons. A scan of every text is quick enough that the page carries no index.

const BLOCKS = new Set(["p", "div", "li", "pre", "td", "th", "br", "h1", "h2", "h3", "h4", "h5", "h6"]);
const MOST_TERMS = 12;

/** Lower case with no accents. */
function fold(text) {
  const lower = text.toLowerCase();
  return /[\xc0-\u1fff]/.test(lower)
    ? lower
        .normalize("NFD")
        .replace(/[\u0300-\u036f]/g, "")
        .normalize()
    : lower;
}

function plainText(node) {
  if (typeof node === "string") return node;
  const text = node.slice(2).map(plainText).join("");
  return BLOCKS.has(node[0]) ? ` ${text} ` : text;
}

function bodyText(lesson) {
  return (lesson.text ??= lesson.body
    .map(plainText)
    .join("")
    .replace(/\s{2,}|\n/g, " ")
    .trim());
}

const ruleText = (rule) => rule.words.join("");

function searchable(lesson) {
  const about = () => [
    ...lesson.tags,
    ...lesson.rules.map(ruleText),
    ...lesson.stops,
    ...lesson.allows,
    ...lesson.passages.flatMap((passage) => [passage.at, passage.text]),
    ...lesson.anchors.map((a) => a.at),
    ...lesson.entities.map((e) => e.name),
  ];
  return (lesson.folded ??= {
    id: fold(lesson.id),
    title: fold(lesson.title),
    about: fold(about().join(" ")),
    body: fold(bodyText(lesson)),
  });
}

/** A word also finds its other endings. A "quoted phrase" is taken as it is. */
function termsOf(query) {
  const found = [...fold(query).matchAll(/"([^"]+)"?|[^\s"]+/g)].slice(0, MOST_TERMS);
  return found.map(([word, phrase]) => {
    const text = phrase ?? word.replace(/^#(?=.)/, "");
    const source = phrase ? escaped(phrase) : inflected(text);
    return { text, anywhere: new RegExp(source), atStart: new RegExp(`(?<![a-z0-9])${source}`) };
  });
}

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function inflected(word) {
  const [, beforeY] = word.match(/^([a-z]{3,})(?:y|ies|ied)$/) ?? [];
  if (beforeY) return `${beforeY}(?:y|ie[sd])`;
  const [, stem] = word.match(/^([a-z]{4,}?)(?:ing|ed|es|(?<!s)s)$/) ?? [];
  return stem ? `${stem}(?:ing|ed|es|s|e|\\b)` : escaped(word);
}

/** Zero unless the lesson has every term. */
function relevance(lesson, terms) {
  const { id, title, about, body } = searchable(lesson);
  let total = 0;
  for (const term of terms) {
    const worth = (text, weight) =>
      term.anywhere.test(text) ? (term.atStart.test(text) ? 3 : 1) * weight : 0;
    const byItsId =
      id === term.text ? 100 : Number(term.text.length > 3 && id.startsWith(term.text));
    const score = byItsId + worth(title, 4) + worth(about, 2) + worth(body, 1);
    if (!score) return 0;
    total += score;
  }
  return total;
}

/** The matching lessons, each with its score. */
function search(terms) {
  const scores = new Map();
  for (const lesson of lessons) {
    const score = terms.length ? relevance(lesson, terms) : 1;
    if (score) scores.set(lesson, score);
  }
  return scores;
}

const anyOf = (terms) => new RegExp(terms.map((term) => term.anywhere.source).join("|"), "g");

function highlighted(text, terms) {
  if (!terms.length) return text;
  const folded = fold(text);
  if (folded.length !== text.length) return text; // a place in one is not that place in the other
  const parts = [];
  let end = 0;
  for (const found of folded.matchAll(anyOf(terms))) {
    parts.push(text.slice(end, found.index));
    end = found.index + found[0].length;
    parts.push(h("mark", {}, text.slice(found.index, end)));
  }
  return [...parts, text.slice(end)];
}

/** A rule that matches, or else the body, from its first match if that lies further on. */
function excerpt(lesson, terms) {
  const place = (text) => (terms.length ? fold(text).search(anyOf(terms)) : -1);
  const rules = lesson.rules.map(ruleText);
  const text = rules.find((rule) => place(rule) >= 0) ?? (bodyText(lesson) || (rules[0] ?? ""));
  const match = place(text);
  const start = match > 30 ? Math.max(text.lastIndexOf(" ", match - 12) + 1, match - 30) : 0;
  return `${start ? "…" : ""}${text.slice(start, start + 160)}`;
}
