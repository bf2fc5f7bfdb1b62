// Risk over time: how many changes needed review, and how many were later fixed or reverted.

const riskView = (() => {
  const [DAY, MOST_BARS] = [86_400, 62];
  const view = byId("view-risk");
  const changes = store.changes.toSorted((a, b) => b.time - a.time);
  const iso = (seconds) => new Date(seconds * 1000).toISOString();
  const monthStart = (months) => Date.UTC(1970, months) / 1000;
  const monthOf = (time) => (iso(time).slice(0, 4) - 1970) * 12 + (iso(time).slice(5, 7) - 1);
  // Each numbers its periods. A week starts on Monday, three days before the first day of 1970.
  const UNITS = [
    { name: "day", of: (time) => Math.floor(time / DAY), start: (n) => n * DAY, say: day },
    {
      name: "week",
      of: (time) => Math.floor((time / DAY + 3) / 7),
      start: (n) => (7 * n - 3) * DAY,
      say: (t) => `the week of ${day(t)}`,
    },
    { name: "month", of: monthOf, start: monthStart, say: (time) => day(time).slice(2) },
    {
      name: "year",
      of: (time) => Math.floor(monthOf(time) / 12),
      start: (n) => monthStart(12 * n),
      say: (t) => iso(t).slice(0, 4),
    },
  ];

  const reviewed = (some) => some.filter((change) => change.review).length;
  const undone = (some) => some.filter((change) => change.outcome).length;
  const meanScore = (some) =>
    (some.reduce((sum, change) => sum + change.score, 0) / some.length).toFixed(2);

  function periodsOf(some) {
    const [first, last] = [changes.at(-1).time, changes[0].time];
    const unit = UNITS.find((each) => each.of(last) - each.of(first) < MOST_BARS) ?? UNITS.at(-1);
    const groups = grouped(some, (change) => unit.of(change.time));
    const count = Math.max(unit.of(last) - unit.of(first) + 1, 14);
    const periods = Array.from({ length: count }, (_, place) => {
      const n = unit.of(last) - count + 1 + place;
      const start = unit.start(n);
      return {
        start,
        key: iso(start).slice(0, 10),
        name: unit.say(start),
        changes: groups.get(n) ?? [],
      };
    });
    return { unit, periods };
  }

  function summary({ name, changes: some }) {
    const counts = `${plural(some.length, "change")}, ${number(reviewed(some))} needing review, ${number(undone(some))} fixed or reverted`;
    return `${sentence(name)}: ${counts}${some.length ? `, mean risk ${meanScore(some)}` : ""}`;
  }

  function chart(unit, periods, picked, surface) {
    const top = 2 * Math.ceil(Math.max(1, ...periods.map((period) => period.changes.length)) / 2);
    const readout = h("p", { class: "readout", "aria-hidden": "true" });
    const read = (period) =>
      fill(readout, period ? summary(period) : `Pick a ${unit.name} to list its changes.`);
    const part = (kind, count) =>
      count > 0 && h("span", { class: kind, style: { height: `${(100 * count) / top}%` } });
    const bars = periods.map((period) => {
      const some = period.changes;
      const link = {
        href: address("risk", period === picked ? "" : period.key, surface ? { surface } : {}),
        "data-key": period.key,
      };
      const said = { "aria-label": summary(period), "aria-current": period === picked && "true" };
      const events = {
        onpointerenter: () => read(period),
        onfocus: () => read(period),
        onpointerleave: () => read(picked),
      };
      const stack = h(
        "span",
        { class: "stack" },
        part("routine", some.length - reviewed(some)),
        part("review", reviewed(some)),
      );
      const size = `${Math.min(100, 30 + (70 * undone(some)) / some.length)}%`;
      const mark = h(
        "span",
        { class: "below" },
        undone(some) > 0 && h("span", { class: "undone", style: { width: size } }),
      );
      return h("a", { ...link, ...said, ...events }, stack, mark);
    });
    read(picked);
    const key = (kind, text) => h("span", {}, h("span", { class: `swatch ${kind}` }), text);
    const ticks = [0, Math.floor(periods.length / 2), periods.length - 1].map((place) =>
      h("span", {}, day(periods[place].start)),
    );
    return h(
      "section",
      { class: "card" },
      h(
        "header",
        {},
        h("h3", {}, `Changes by ${unit.name}`),
        h(
          "p",
          { class: "caption" },
          key("review", "Needed review"),
          key("routine", "Did not"),
          key("undone", "Some were fixed or reverted"),
        ),
      ),
      h(
        "div",
        { class: "chart" },
        h(
          "div",
          { class: "scale", "aria-hidden": "true" },
          [top, top / 2, 0].map((value) => h("span", {}, number(value))),
        ),
        h(
          "div",
          { class: "bars", role: "group", "aria-label": `Changes by ${unit.name}` },
          roving(bars, picked ? periods.indexOf(picked) : bars.length - 1),
        ),
        h("div", { class: "ticks", "aria-hidden": "true" }, ticks),
      ),
      readout,
    );
  }

  function surfaces(some, item, picked) {
    const groups = [...grouped(some, (change) => change.surface)].sort(
      (a, b) => meanScore(b[1]) - meanScore(a[1]),
    );
    const rows = groups.map(([surface, group]) => {
      const href = address("risk", item, surface === picked ? {} : { surface });
      const link = h(
        "a",
        { href, "data-key": `surface=${surface}`, "aria-current": surface === picked && "true" },
        surface,
      );
      return [link, number(group.length), meanScore(group), percent(undone(group) / group.length)];
    });
    return table("Changes by surface", ["Surface", "Changes", "Risk", "Fixed or reverted"], rows);
  }

  function changeRow({
    id,
    time,
    subject,
    score,
    review,
    reason,
    signals,
    agent,
    confidence,
    doubt,
    outcome,
  }) {
    const facts = [
      day(time),
      id,
      reason,
      agent,
      confidence !== null && `${percent(confidence)} confident`,
    ];
    const aside = (text) => h("span", { class: "aside" }, text);
    return [
      h(
        "span",
        { class: `badge score ${review ? "warn" : ""}` },
        score.toFixed(1),
        review && h("span", { class: "unseen" }, ", needed review"),
      ),
      h(
        "div",
        {},
        h("bdi", {}, subject),
        aside(facts.filter(Boolean).join(" · ")),
        signals.map(aside),
        doubt && aside(`Most likely wrong: ${doubt}`),
        outcome && aside(`Then ${outcome.id}: ${outcome.subject}`),
      ),
      outcome && badge(outcome.kind === "revert" ? "reverted" : "fixed", "bad"),
    ];
  }

  function report({ item, params }) {
    const surface = params.get("surface");
    const fits = (change) => !surface || change.surface === surface;
    const charted = changes.filter(fits);
    const { unit, periods } = periodsOf(charted);
    const picked = periods.find((period) => period.key === item);
    const listed = picked?.changes ?? charted;
    const inPeriod = picked
      ? changes.filter((change) => unit.of(change.time) === unit.of(picked.start))
      : changes;
    const title = `${surface ? `Changes to ${surface}` : "Changes"}${picked ? ` of ${picked.name}` : ""}`;
    const share = (count) => (charted.length ? percent(count / charted.length) : "–");
    const lead =
      "Each change is scored by the most sensitive code that it touches. A low score does not mean safe.";
    return [
      heading(surface ? `Risk over time: ${surface}` : "Risk over time", lead),
      store.shallow &&
        h("p", { class: "notice warn" }, "This clone is shallow, so older changes are missing."),
      figures(
        [number(charted.length), `Changes since ${day(changes.at(-1).time)}`],
        [share(reviewed(charted)), "Needed review"],
        [charted.length ? meanScore(charted) : "–", "Mean risk, from 0 to 1"],
        [share(undone(charted)), "Later fixed or reverted"],
      ),
      chart(unit, periods, picked, surface),
      h(
        "div",
        { class: "columns wide-first" },
        h(
          "section",
          { class: "card" },
          h(
            "header",
            {},
            h("h3", {}, title),
            (picked || surface) && h("a", { href: "#risk" }, "Show all"),
          ),
          listed.length ? longList(listed, changeRow) : h("p", { class: "aside" }, "None."),
        ),
        h(
          "section",
          { class: "card" },
          h("h3", {}, "By surface"),
          surfaces(inPeriod, item, surface),
        ),
      ),
    ];
  }

  function show(route) {
    const advice = store.shallow
      ? ["This clone is shallow, so it has no history to chart.", "git fetch --unshallow"]
      : [
          "Each commit is scored here once it is made. This scores what is staged:",
          "git reflect risk",
        ];
    keepingFocus(view, () =>
      fill(view, changes.length ? report(route) : emptyState("No changes to chart yet", ...advice)),
    );
  }

  return { show };
})();
