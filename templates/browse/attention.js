// What needs attention, the most pressing first. reports/attention.py decides what does.

const attentionView = (() => {
  // Those with a tone count towards the number on the tab. The rest can wait.
  const KINDS = [
    ["fault", "bad", "Faulty files", "These fail git reflect check. What can be read of a lesson still holds."],
    [
      "warning",
      "bad",
      "Safety warnings",
      "Agents follow lessons. Make sure that these say what the team means.",
    ],
    ["contradiction", "bad", "Contradictions", "Retire whichever of the two is wrong."],
    [
      "disputed",
      "warn",
      "Disputed",
      "The last word on these was against them. Confirm, reword or retire each.",
    ],
    [
      "stale",
      "warn",
      "Code changed or gone",
      "Confirm a lesson that still holds; otherwise mend or retire it.",
    ],
    ["weakness", "warn", "Weak spots", "Several signs point at one kind of work. Open a goal."],
    [
      "overdue",
      "warn",
      "Overdue predictions",
      "Say how each turned out.",
    ],
    ["draft", "warn", "Drafts", "The team sees none of these until it is approved."],
    ["goal", "", "Open goals", "Investigations that the results called for."],
    ["duplicate", "", "Duplicates", "A merge keeps every rule, and whatever only one of the two says."],
    ["moved", "", "Code that moved", "Recall and rules follow it. A command rewrites the anchors."],
    ["upkeep", "", "Candidates to retire", "Superseded, expired or of no known use."],
  ];
  const byKind = grouped(store.attention, (concern) => concern.kind);
  const groups = KINDS.filter(([kind]) => byKind.has(kind)).map(([kind, tone, title, advice]) => {
    return { kind, tone, title, advice, concerns: byKind.get(kind) };
  });
  const urgent = groups.reduce((sum, group) => sum + (group.tone ? group.concerns.length : 0), 0);

  function row({ kind, lesson, title, detail, other, choices }) {
    const verb = kind === "duplicate" ? "repeats " : "contradicts ";
    const said = other === undefined ? detail : [verb, lessonLink(lessons[other])];
    const subject = [lesson !== undefined && lessonLink(lessons[lesson]), title && h("bdi", {}, title)];
    // What is at stake in the choice.
    const rules = [lesson, other].flatMap((place) => lessons[place]?.rules ?? NONE);
    const ruleItem = (rule) => h("li", {}, ruleBadge(rule.state), " ", ruleWords(rule));
    return [
      h(
        "div",
        {},
        subject.filter(Boolean).map((part) => h("div", {}, part)),
        said && h("span", { class: "aside" }, said),
        rules.length > 0 && h("ul", { class: "rules" }, rules.map(ruleItem)),
      ),
      h(
        "dl",
        { class: "choices" },
        choices.map(([when, command]) => [h("dt", {}, when), h("dd", {}, commandButton(command))]),
      ),
    ];
  }

  function card({ tone, title, advice, concerns }, rows) {
    const head = h(
      "header",
      {},
      h("h3", {}, title, " ", badge(number(concerns.length), tone)),
      h("p", { class: "aside" }, advice),
    );
    return h("section", { class: "card concerns" }, head, longList(concerns, row, rows));
  }

  function report(item) {
    const picked = groups.find((group) => group.kind === item);
    const chip = (kind, ...text) => {
      const current = kind === (picked?.kind ?? "") && "true";
      return h(
        "a",
        {
          class: "chip",
          href: address("attention", kind),
          "data-key": kind,
          "aria-current": current,
        },
        text,
      );
    };
    const chips = groups.map((group) =>
      chip(group.kind, group.title, h("span", { class: "count" }, number(group.concerns.length))),
    );
    const lead = urgent
      ? `${plural(urgent, "thing needs", "things need")} a decision.`
      : "Nothing is pressing.";
    return [
      heading("Attention", `${lead} Click a command to copy it.`),
      h("nav", { class: "chips", "aria-label": "Kinds" }, chip("", "All"), chips),
      picked ? card(picked, 50) : groups.map((group) => card(group, 5)),
    ];
  }

  function show({ item }) {
    const view = byId("view-attention");
    const advice =
      "Stale anchors, disputes, contradictions, overdue predictions and faulty files would be listed here.";
    keepingFocus(view, () =>
      fill(view, groups.length ? report(item) : emptyState("Nothing needs attention", advice)),
    );
  }

  return { show, urgent };
})();
