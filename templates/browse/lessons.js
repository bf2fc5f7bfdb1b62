// The lessons view: the search and the filters decide the list, and the list the lesson.

const lessonsView = (() => {
  const [view, box, pane, input] = ["view-lessons", "list", "lesson", "search"].map(byId);
  const collator = new Intl.Collator("en", { numeric: true });
  const ORDERS = new Map([
    ["newest", (a, b) => b.time - a.time],
    ["oldest", (a, b) => a.time - b.time],
    ["confirmed", (a, b) => b.confirmed - a.confirmed],
    ["title", (a, b) => collator.compare(a.title, b.title)],
  ]);
  let listedFor, shownFor, current;
  let terms = [];
  let results = [];

  const list = listBox(box, { drawRow, onPick, onOpen });
  const isSinglePane = () => matchMedia("(max-width: 48rem)").matches;

  function drawRow(lesson) {
    const title = h("div", { class: "title", dir: "auto" }, highlighted(lesson.title, terms));
    const start = h(
      "div",
      { class: "excerpt", dir: "auto" },
      highlighted(excerpt(lesson, terms), terms),
    );
    const tags = h(
      "span",
      { class: "tags" },
      lesson.tags.slice(0, 4).map((tag) => `#${tag} `),
    );
    return [
      h("div", { class: "text" }, title, start),
      h(
        "div",
        { class: "meta" },
        h("span", {}, dot(lesson.type), label(lesson.type)),
        tags,
        marksOf(lesson),
      ),
    ];
  }

  function onPick(lesson) {
    // Where a lesson would cover the list, moving through the list must not open it.
    if (isSinglePane() && !currentRoute().item) list.select((current = lesson));
    else go(address("lessons", lesson.key, currentRoute().params), { replace: true });
  }

  function onOpen(lesson, byKey) {
    go(address("lessons", lesson.key, currentRoute().params));
    if (byKey || isSinglePane()) pane.focus();
  }

  function backToList() {
    if (isSinglePane() && currentRoute().item) go(address("lessons", "", currentRoute().params));
    box.focus();
  }

  function setParam(name, value) {
    const { params } = currentRoute();
    if (value) params.set(name, value);
    else params.delete(name);
    go(address("lessons", "", params), { replace: true });
  }

  function showResults(params) {
    const query = params.get("q") ?? "";
    terms = termsOf(query);
    const scores = search(terms);
    const { passed, counts } = filtered(scores.keys(), params);
    const best = (a, b) => scores.get(b) - scores.get(a) || b.time - a.time;
    results = passed.sort(ORDERS.get(params.get("sort")) ?? best);
    current = results[0];

    const filters = FACETS.filter((facet) => params.has(facet.name)).length;
    if (input.value !== query) input.value = query;
    byId("sort").value = ORDERS.has(params.get("sort")) ? params.get("sort") : "";
    byId("sort").options[0].text = terms.length ? "Best match" : "Newest";
    byId("sort").options[1].hidden = !terms.length && byId("sort").value !== "newest";
    byId("reset").hidden = !query && !filters;
    fill(byId("toggle-filters"), filters ? `Filters (${filters})` : "Filters");
    fill(byId("count"), plural(results.length, "lesson"));
    fill(byId("no-match"), !results.length && noMatch(query, scores.size)).hidden =
      results.length > 0;
    box.hidden = !results.length;
    drawFacets(counts, params);
    list.show(results);
  }

  function noMatch(query, unfiltered) {
    const advice = "A lesson must have every word, in its title, text, rules, tags or anchors. Try fewer.";
    const all = address("lessons", "", { ...(query && { q: query }), status: "" });
    const hidden = h(
      "a",
      { href: all },
      `Show the ${plural(unfiltered, "lesson")} that the filters hide`,
    );
    return emptyState("No lesson matches", unfiltered ? hidden : advice);
  }

  function showLesson(item, params) {
    current = item ? findLesson(item) : (current ?? results[0]);
    list.select(current);
    const wanted = `${current?.key ?? item}?${params}`;
    if (shownFor === wanted) return;
    shownFor = wanted;
    const back = h("button", { class: "link back", onclick: backToList }, "← All lessons");
    const missing =
      item &&
      emptyState(
        "This page has no such lesson",
        `“${item}” may be newer than the page, private, or on another branch.`,
        "git reflect browse",
      );
    keepingFocus(pane, () =>
      fill(pane, h("div", {}, back, current ? wholeLesson(current, terms, params) : missing)),
    );
    pane.scrollTop = 0;
  }

  function show({ item, params }) {
    if (!lessons.length) {
      const advice =
        "Write down what the next person should know, or bring in what the team already has.";
      const commands = [
        'git reflect add "TITLE" --file PATH',
        "git reflect import",
        "git reflect drafts",
      ];
      view.className = "report";
      fill(view, emptyState("No lessons yet", advice, ...commands));
      return undefined;
    }
    view.classList.toggle("reading", Boolean(item));
    if (listedFor !== String(params)) showResults(params);
    listedFor = String(params);
    showLesson(item, params);
    return item && current?.title;
  }

  function openFilters(open) {
    view.classList.toggle("filtering", open);
    byId("toggle-filters").setAttribute("aria-expanded", open);
  }

  /** Bring the search and the filters into sight, from any view. */
  function reveal() {
    const { view: name, params } = currentRoute();
    if (name !== "lessons" || !input.offsetParent)
      go(address("lessons", "", name === "lessons" ? params : listedFor));
    return lessons.length > 0;
  }

  input.addEventListener("input", () => setParam("q", input.value));
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (
      event.key === "ArrowDown" ||
      event.key === "Enter" ||
      (event.key === "Escape" && !input.value)
    ) {
      event.preventDefault();
      box.focus();
    }
  });
  byId("sort").addEventListener("change", (event) => setParam("sort", event.target.value));
  byId("toggle-filters").addEventListener("click", () =>
    openFilters(!view.classList.contains("filtering")),
  );
  byId("reset").addEventListener("click", () => {
    go("#lessons");
    input.focus();
  });
  view.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.target === input) return;
    openFilters(false);
    backToList();
  });

  return {
    show,
    move: (step) => !view.hidden && list.move(step),
    focusSearch() {
      if (!reveal()) return;
      input.focus();
      input.select();
    },
    focusFilters() {
      if (!reveal()) return;
      openFilters(true);
      byId("facets").querySelector("input").focus();
    },
  };
})();
