// Markdown and maths as elements. markdown-it only parses: the elements are built here from its
// tokens, so no string becomes markup, HTML stays text, and nothing is loaded.
//
// People judge what they see here. So a mark may go only where its effect shows in its place.

import MarkdownIt from "../vendor/markdown-it/markdown-it.esm.min.js";
import { h } from "./dom.js";
import { keepsLayout } from "./markdown-layout.js";
import { formula, replaceFormulas } from "./maths.js";

const LONGEST = 100_000; // characters; a longer text would be slow to draw
const WEB_ADDRESS = /^https?:\/\//i;

// While Markdown is parsed, a formula is its number between two private-use characters.
const PLACEHOLDER = /\uE000(\d+)\uE001/;
const placeholder = (number) => `\uE000${number}\uE001`;

// Marks that plain text has only on purpose. Lists alone read well enough as they were typed.
const SIGNS = [
  /^ {0,8}(```|~~~[a-z])/m,
  /^#{2,6} \S/m,
  /^# \S.*\r?\n\r?\n/,
  /^\|? ?:?-{3,}:? ?\| ?:?-{3}/m,
  /(?<![\w*])\*\*[^\s*]([^*\n]{0,200}[^\s*])?\*\*(?![\w*])/,
  /(?<![\w`])`[^\s`]([^`\n]{0,200}[^\s`])?`(?![\w`])/,
  /\[[^[\]\n]{1,200}\]\(https?:\/\//,
];

// What is turned off would swallow characters: backslashes, "&amp;", "[1]: source", ">>> x", and
// the spaces that begin a line.
const parser = new MarkdownIt({ html: false }).disable([
  "autolink",
  "blockquote",
  "code",
  "entity",
  "escape",
  "image",
  "lheading",
  "newline",
  "reference",
]);
// Anything else, such as handlers[0](event), stays as it was typed.
parser.validateLink = (address) => WEB_ADDRESS.test(address);
parser.normalizeLink = (address) => address;

/** The text as nodes. Null if it has no formatting, or if formatting would lose some of it. */
export function formatted(text) {
  if (text.length > LONGEST || text.includes("\uE000")) return null;
  const formulas = [];
  const source = replaceFormulas(text, (found) => placeholder(formulas.push(found) - 1));
  const builder = new Builder(formulas);
  if (!SIGNS.some((sign) => sign.test(source)))
    return formulas.length ? h("p", builder.withFormulas(source)) : null;
  const tokens = parser.parse(source, {});
  // How far a formula on a line of its own is indented means nothing.
  const isFormula = (line) => line.replace(PLACEHOLDER, "").trim() === "";
  const lines = source.split(/\r\n?|\n/).map((line) => (isFormula(line) ? "" : line));
  return keepsLayout(tokens, lines) ? builder.build(tokens) : null;
}

class Builder {
  constructor(formulas) {
    this.formulas = formulas;
  }

  build(tokens) {
    const open = [{ children: [] }];
    tokens.forEach((token, index) => {
      if (token.nesting > 0) return open.push({ token, children: [], from: index });
      const node = token.nesting < 0 ? this.#branch(open.pop(), tokens, index) : this.#leaf(token);
      // The line break keeps two blocks' words apart when they are quoted.
      open.at(-1).children.push(node, token.block && token.type !== "inline" ? "\n" : null);
    });
    return open[0].children;
  }

  #leaf({ type, content, children, info }) {
    if (type === "inline") return this.build(children);
    if (type === "code_inline") return h("code", { dir: "ltr" }, this.#typed(content));
    if (type === "hr") return h("hr");
    if (type !== "fence") return this.withFormulas(content);
    const language = info.trim() && h("p.caption", this.#typed(info));
    return h("div.code", language, h("pre", { dir: "ltr" }, h("code", this.#typed(content))));
  }

  #branch({ token, children, from }, tokens, to) {
    const { tag, markup, info } = token;
    if (tag === "a") return this.#link(token, children);
    if (["em", "strong", "s"].includes(tag) && !isEmphasis(tokens, from, to))
      return [markup, children, markup];
    // An item's headings are no part of the page's outline. One # may begin a comment in code.
    if (/^h\d$/.test(tag)) return h("p.title", markup === "#" && h("span.muted", "# "), children);
    if (["ol", "ul", "table"].includes(tag)) return h(tag, { dir: "auto" }, children);
    if (tag !== "li") return h(tag, children);
    // The marker is drawn as it was typed, since "-" and "+" may be signs.
    const style = { listStyleType: `"${info}${markup} "` };
    return h("li", { value: info || null, style }, children);
  }

  #link(token, words) {
    const [href, title] = ["href", "title"].map((name) => this.#typed(token.attrGet(name) ?? ""));
    return [
      h("a", { href, target: "_blank", rel: "noopener noreferrer" }, words),
      " ",
      h("span.hint", { dir: "ltr" }, title ? `(${href} "${title}")` : `(${href})`),
    ];
  }

  withFormulas = (text) => this.#restore(text, formula);

  #typed = (text) => this.#restore(text, ({ source }) => source).join("");

  #restore(text, draw) {
    const pieces = text.split(PLACEHOLDER);
    return pieces.map((piece, index) => (index % 2 ? draw(this.formulas[piece]) : piece));
  }
}

/** False of __init__, 2*3*4, f^*(x) = g^*(x), (*a)*(b) and src/**.py or lib/**. */
function isEmphasis(tokens, from, to) {
  const textAt = (index) => (tokens[index]?.type === "text" ? tokens[index].content : "");
  return !(
    tokens[from].markup[0] === "_" ||
    /[\p{Script=Latin}\p{N})\]}^_/\\=.]$/u.test(textAt(from - 1)) ||
    /^[./,]/.test(textAt(from + 1)) ||
    /[\^_/\\(]$/.test(textAt(to - 1)) ||
    /^[\p{Script=Latin}\p{N}(]/u.test(textAt(to + 1))
  );
}
