// Markdown as elements. markdown-it only parses: the elements are built here from its tokens, so
// no string becomes markup, HTML stays text, and nothing is loaded.

import MarkdownIt from "../vendor/markdown-it/markdown-it.esm.min.js";
import { h } from "./dom.js";

const LONGEST = 100_000; // characters; a longer text would be slow to draw
const WEB_ADDRESS = /^https?:\/\//i;
const ENDS_IN_WORD = /[\p{Script=Latin}\p{N})]$/u;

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

// What is turned off would swallow characters: LaTeX's backslashes, "&amp;", "[1]: source".
const parser = new MarkdownIt({ html: false }).disable([
  "code",
  "entity",
  "escape",
  "lheading",
  "reference",
]);

export const isMarkdown = (text) => text.length <= LONGEST && SIGNS.some((sign) => sign.test(text));

export const markdown = (text) => build(parser.parse(text, {}));

function build(tokens) {
  const open = [{ children: [] }];
  tokens.forEach((token, index) => {
    if (token.nesting > 0) return open.push({ token, children: [], before: tokens[index - 1] });
    const node = token.nesting < 0 ? branch(open.pop()) : leaf(token);
    // The line break keeps two blocks' words apart when they are quoted.
    open.at(-1).children.push(node, token.block && token.type !== "inline" ? "\n" : null);
  });
  return open[0].children;
}

function leaf({ type, content, children }) {
  if (type === "inline") return build(children);
  if (type === "fence") return h("pre", { dir: "ltr" }, h("code", content));
  if (type === "code_inline") return h("code", content);
  if (type === "image") return `[image: ${content}]`;
  if (type === "hr") return h("hr");
  return type.endsWith("break") ? "\n" : content;
}

function branch({ token, children, before }) {
  const { tag, markup } = token;
  if (tag === "a") return link(token.attrGet("href"), children);
  // __init__ and 2*3*4 are not emphasis.
  const inWord = before?.type === "text" && ENDS_IN_WORD.test(before.content);
  if (["em", "strong"].includes(tag) && (inWord || markup[0] === "_"))
    return [markup, children, markup];
  // An item's headings are no part of the page's outline.
  if (/^h\d$/.test(tag)) return h("p.title", children);
  if (tag === "li") return h("li", { value: token.info || null }, children);
  return h(tag, children);
}

function link(href, words) {
  if (!WEB_ADDRESS.test(href)) return [words, ` (${href})`];
  return h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, words);
}
