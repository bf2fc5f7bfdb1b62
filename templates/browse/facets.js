// The filters beside the list. A lesson needs every ticked tag, and one ticked value of the rest.

const SHOWN_TAGS = 8;
const ORIGIN_NAMES = { repo: "Team", draft: "Draft", user: "Personal" };
const RULE_NAMES = new Map([
  ["any", "Has a rule"],
  ...Object.entries(RULE_STATES).map(([state, [name]]) => [state, sentence(name)]),
  ["always", "Always given"],
]);
const FACETS = [
  {
    name: "rule",
    title: "Rules",
    values: [...RULE_NAMES.keys()],
    of: (l) => [l.rules.length > 0 && "any", ...l.ruleStates, l.always && "always"].filter(Boolean),
    say: (value) => RULE_NAMES.get(value) ?? value,
  },
  { name: "type", title: "Type", values: store.types, of: (lesson) => [lesson.type], dots: true },
  { name: "tag", title: "Tag", of: (lesson) => lesson.tags, needsAll: true, say: (tag) => tag },
  {
    name: "confidence",
    title: "Confidence",
    values: store.confidences.toReversed(),
    of: (l) => [l.confidence],
  },
  {
    name: "anchor",
    title: "Anchors",
    values: ["fresh", "moved", "changed", "gone", "unmatched", "none"],
    of: (lesson) => lesson.states,
    say: (state) => (state === "none" ? "No anchor" : label(state)),
  },
  {
    name: "status",
    title: "Status",
    values: ["active", "superseded", "retired", "deleted", "unreadable", "elsewhere"],
    // A lesson is as good as active while a rule of it holds.
    of: (l) => (l.isInForce && l.status !== "active" ? ["active", l.status] : [l.status]),
    usual: ["active"],
  },
  {
    name: "origin",
    title: "Origin",
    values: Object.keys(ORIGIN_NAMES),
    of: (l) => [l.origin],
    say: (o) => ORIGIN_NAMES[o],
  },
];

for (const facet of FACETS) {
  facet.inUse = new Set();
  for (const lesson of lessons) for (const value of facet.of(lesson)) facet.inUse.add(value);
}

const ticked = (facet, params) =>
  params.has(facet.name) ? params.getAll(facet.name).filter(Boolean) : (facet.usual ?? []);

/** Those that pass, and for each facet's values how many lessons ticking one would give. */
function filtered(candidates, params) {
  const counts = new Map(FACETS.map((facet) => [facet, new Map()]));
  const tests = FACETS.map((facet) => [facet, ticked(facet, params)]).filter(
    ([, wanted]) => wanted.length,
  );
  const passed = [];
  for (const lesson of candidates) {
    const failed = tests.filter(([facet, wanted]) => {
      const has = facet.of(lesson);
      return !wanted[facet.needsAll ? "every" : "some"]((value) => has.includes(value));
    });
    if (!failed.length) passed.push(lesson);
    for (const facet of failed.length > 1 ? NONE : FACETS) {
      if (failed.length && (failed[0][0] !== facet || facet.needsAll)) continue;
      for (const value of facet.of(lesson)) addTo(counts.get(facet), value);
    }
  }
  return { passed, counts };
}

function toggle(facet, value) {
  const { params } = currentRoute();
  const before = ticked(facet, params);
  const after = before.includes(value)
    ? before.filter((each) => each !== value)
    : [...before, value];
  params.delete(facet.name);
  if (String(after) !== String(facet.usual ?? [])) {
    for (const each of after.length ? after : [""]) params.append(facet.name, each);
  }
  go(address("lessons", "", params));
}

function drawFacets(counts, params) {
  const useful = FACETS.filter(
    (f) => f.inUse.size > Number(f.name === "origin") || params.has(f.name),
  );
  const groups = () =>
    useful.map((facet) => facetGroup(facet, counts.get(facet), ticked(facet, params)));
  keepingFocus(byId("facets"), () => fill(byId("facets"), groups()));
}

function facetGroup(facet, counts, wanted) {
  const options = h("div");
  const draw = (values) =>
    fill(
      options,
      [...new Set(values)].map((v) => facetOption(facet, v, counts, wanted)),
    );
  const group = h("fieldset", {}, h("legend", {}, facet.title), options);
  if (facet.values) {
    draw([...facet.values.filter((value) => facet.inUse.has(value)), ...wanted]);
    return group;
  }
  const commonest = [...counts.keys()].sort(
    (a, b) => counts.get(b) - counts.get(a) || (a < b ? -1 : 1),
  );
  const narrow = (typed) =>
    draw([
      ...wanted,
      ...commonest.filter((v) => fold(v).includes(fold(typed))).slice(0, SHOWN_TAGS),
    ]);
  narrow("");
  if (commonest.length > SHOWN_TAGS) {
    const name = `Find among ${number(commonest.length)} tags`;
    options.before(
      h("input", {
        type: "search",
        placeholder: name,
        "aria-label": name,
        oninput: (e) => narrow(e.target.value),
      }),
    );
  }
  group.hidden = !options.children.length;
  return group;
}

function facetOption(facet, value, counts, wanted) {
  const box = {
    type: "checkbox",
    checked: wanted.includes(value),
    "data-key": `${facet.name}=${value}`,
  };
  return h(
    "label",
    { class: !counts.has(value) && "unused" },
    h("input", { ...box, onchange: () => toggle(facet, value) }),
    h("span", { class: "name" }, (facet.say ?? label)(value)),
    facet.dots && dot(value),
    h("span", { class: "count" }, number(counts.get(value) ?? 0)),
  );
}
