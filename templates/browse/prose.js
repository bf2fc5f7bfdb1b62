// A lesson's body, from the tree that reports/markdown_tree.py makes of its Markdown.

function prose(node, lesson, terms) {
  if (typeof node === "string") return highlighted(node, terms);
  const [tag, attributes, ...rest] = node;
  const children = rest.map((child) => prose(child, lesson, terms));
  if (tag === "a") return proseLink(attributes.href, plainText(node), children, lesson);
  if (tag === "table") return h("div", { class: "table", tabindex: 0 }, h(tag, {}, children));
  if (tag === "pre") return h(tag, { tabindex: 0 }, children);
  // The lesson's title is the h2 above.
  const name = /^h\d$/.test(tag) ? `h${clamp(Number(tag[1]) + 1, 3, 6)}` : tag;
  return h(name, { ...attributes, dir: BLOCKS.has(tag) && "auto" }, children);
}

/** Only the web, mail and other lessons can be linked to. A link always shows where it leads. */
function proseLink(href, text, children, lesson) {
  const aside = (where) => h("span", { class: "aside" }, ` (${where})`);
  if (/^(https?:\/\/|mailto:)/i.test(href) && URL.canParse(href)) {
    const url = new URL(href);
    const attributes = {
      href: url.href,
      title: url.href,
      target: "_blank",
      rel: "noopener noreferrer",
    };
    const saysWhere = url.host ? `${text}/`.startsWith(`${url.origin}/`) : text === url.pathname;
    return [h("a", attributes, children), !saysWhere && aside(url.host || url.pathname)];
  }
  const target = lessonAt(href, lesson);
  if (target) return h("a", { href: address("lessons", target.key) }, children);
  return [children, href && text !== decoded(href) && aside(decoded(href))];
}

function lessonAt(href, from) {
  const base = `file:///${encodeURI((from.path ?? "").toWellFormed())}`;
  if (!href.includes(".md") || !URL.canParse(href, base)) return undefined;
  const path = decoded(new URL(href, base).pathname.slice(1));
  return lessons.find((lesson) => lesson.path === path);
}
