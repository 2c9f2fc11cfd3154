// LaTeX in a text: finding the formulas, and typesetting them with KaTeX.

import { h } from "./dom.js";

const KATEX = new URL("../vendor/katex/", import.meta.url);
const LONGEST = 5000; // characters in one formula

// Code comes first, so that the dollars in it are passed over.
const CODE = /^[ \t]*(?<fence>`{3,}|~{3,})[^`\n]*$[^]*?(?:^[ \t]*\k<fence>|(?![^]))|`[^`\n]+`/;
const DISPLAYED = /(?<![\w$\\])\$\$(?<dollars>[^`]{1,5000}?)\$\$(?![\w$])|\\\[(?<brackets>[^`]{1,5000}?)\\\]/;
// The edges rule out "$5 or $6" and "$HOME/$USER".
const INLINE = /(?<![\w$\\])\$(?<dollar>[^\s$`]|[^\s$`][^\n$`]*[^\s$`\\])\$(?![\w${])|\\\((?<parentheses>[^\n`]{1,5000}?)\\\)/;
const FORMULA = new RegExp([CODE, DISPLAYED, INLINE].map(({ source }) => source).join("|"), "gm");

// Words, whose spaces TeX would drop, or a regular expression's \(.*\) and \[0-9\].
const NOT_MATHS = /^[^\\^_]*\w\s+\w[^\\^_]*$|\.[*+]|^(\w-\w)+$(?<=[0a]-[9z]|A-Z)/;
// TeX drops what follows a %. These commands hide, move or redefine what was written.
const HIDES = /(?<!\\)%|\\([hv]?phantom|\w*color\w*|\w*lap|\w*def|\w*command|let|[hm]?(kern|skip)|smash|raisebox|rule|message|errmessage|show)\b|\\hspace\*?\{\s*-/;

/** Replace each formula in `text` with what `replace({source, tex, displayed})` returns. */
export function replaceFormulas(text, replace) {
  return text.replace(FORMULA, (source, ...rest) => {
    const { dollars, brackets, dollar, parentheses } = rest.at(-1);
    const tex = dollars ?? brackets ?? dollar ?? parentheses;
    if (!tex || tex.length > LONGEST || (!dollars && NOT_MATHS.test(tex))) return source;
    return replace({ source, tex, displayed: Boolean(dollars ?? brackets) });
  });
}

/** It shows the source until KaTeX has come, and for good if KaTeX cannot show all of it. */
export function formula({ source, tex, displayed }) {
  const element = h("span.formula", { dir: "ltr", "data-source": source }, source);
  element.classList.toggle("displayed", displayed);
  const typeset = (katex) => element.replaceChildren(render(katex, tex, displayed));
  if (!HIDES.test(tex)) loadKatex().then(typeset).catch(() => {});
  return element;
}

let loading;

// Most jobs have no maths, so KaTeX is fetched only for the first formula.
function loadKatex() {
  loading ??= Promise.all([
    import(new URL("katex.min.js", KATEX)),
    new Promise((onload, onerror) => {
      const href = new URL("katex.min.css", KATEX);
      document.head.append(h("link", { rel: "stylesheet", href, onload, onerror }));
    }),
  ]).then(() => globalThis.katex);
  return loading;
}

function render(katex, tex, displayMode) {
  const tree = katex.__renderToDomTree(tex, { displayMode, strict: "ignore", maxSize: 10 });
  // KaTeX gives a few nodes a style attribute. The content policy allows only the style object.
  const renameStyle = ({ attributes, children = [] }) => {
    if (attributes?.style) attributes["data-style"] = attributes.style;
    delete attributes?.style;
    children.forEach(renameStyle);
  };
  renameStyle(tree);
  const node = tree.toNode();
  for (const styled of node.querySelectorAll("[data-style]"))
    styled.style.cssText = styled.dataset.style;
  return node;
}
