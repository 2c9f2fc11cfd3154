"""Outputs that are easy to draw wrongly. Each check takes a browser's `evaluate`."""

from tests.support import wait_until

# Markdown would change what these mean, so they must read exactly as typed.
UNTOUCHED = [
    'def f(xs):\n    """Sum `xs`."""\n    for x in xs:\n        s += x\n    return s',
    "if (a) {\n  // uses `b`\n  b();\n}",
    "Run `make`:\n\nsteps:\n  - build\n   - test",
    "1. Use `f`:\n\n   if x:\n\n       y()",
    "Try `x`\n\n    ```\n    a\n  b\n    ```",
    "const s = `a\nb`; // see `s`",
    "| a | b |\n|---|---|\n| 1 | 2 | 3 |",
    "It costs $5 or $6, and 7 is $5 plus 2$",
    "cp $HOME/$USER ${a}${b}; sed 's/\\(.*\\)/x/'",
]
# These are formatted, and must still show the second text.
KEPT = {
    "**Note**: f^*(x) = g^*(x)": "f^*(x) = g^*(x)",
    "**Note**: (*a)*(b) and rm *.py src/*": "(*a)*(b) and rm *.py src/*",
    "Call `f`: handlers[0](event) <https://a.example>": "handlers[0](event) <https://a.example>",
    "`x` is 1:\n>>> x\n> 0": ">>> x\n> 0",
    "# uses `x`\n\ny = x": "# uses",
    "```print(1)\nprint(2)\n```": "print(1)",
    "See [this](https://a.example/b 'c')": 'https://a.example/b "c"',
    "**Sum**\n- 4x\n+ 1": "- 4x+ 1",
    "```sh\necho $a$ \\(b\\)\n```": "echo $a$ \\(b\\)",
    "$x = 50% + y$ and $a\\phantom{-1}$": "$x = 50% + y$ and $a\\phantom{-1}$",
    "*Sigh*: $a%$\n    - b": "*Sigh*: $a%$\n    - b",
    "$\\unknown{x}^*$ **is** wrong": "$\\unknown{x}^*$ is wrong",
}
# What the formulas in each text show.
TYPESET = {
    "$f^*(x) = g^*(x)$": ["f∗(x)=g∗(x)"],
    "**So**\n$$\nx^2\n- 4x\n+ 1\n$$": ["x2−4x+1"],
    "1. \\(a_1\\), then\n   \\[\n      b_2\n   \\]": ["a1", "b2"],
    "| $|x|$ | b |\n|---|---|\n| 1 | 2 |": ["∣x∣"],
    "$$\\begin{cases}1\\\\2\\\\3\\\\4\\end{cases}$$": ["⎩⎨⎧1234"],
}
ARABIC = "هذه هي الترجمة."

DRAW = """async (text) => {
    const {wholeItem} = await import(`${location.origin}/static/shared/item.js`);
    document.getElementById("item").replaceChildren(wholeItem({id: "1", text}));
}"""
READ = """() => {
    const text = document.querySelector("#item .text");
    for (const li of text.querySelectorAll("li")) li.prepend(JSON.parse(li.style.listStyleType));
    return text.querySelector("li") ? text.textContent.replaceAll("\\n", "") : text.innerText;
}"""
FORMULAS = """() => [...document.querySelectorAll("#item .katex-html")].map(
    (formula) => formula.textContent.replace(/[\\s\\u200b]/g, "")
)"""
FULL_STOP_IS_LEFTMOST = """(words) => {
    const walker = document.createTreeWalker(document.getElementById("item"), NodeFilter.SHOW_TEXT);
    while (!walker.nextNode().data.includes(words));
    const [node, range] = [walker.currentNode, new Range()];
    const leftOf = (offset) => {
        range.setStart(node, node.data.indexOf(words) + offset);
        range.setEnd(node, node.data.indexOf(words) + offset + 1);
        return range.getBoundingClientRect().left;
    };
    return leftOf(words.length - 1) < leftOf(words.length - 2);
}"""


def check_nothing_is_lost(evaluate):
    for text in UNTOUCHED:
        evaluate(DRAW, text)
        assert evaluate(READ) == text
    for text, kept in KEPT.items():
        evaluate(DRAW, text)
        assert evaluate("() => document.querySelectorAll('#item .markdown').length") == 1, text
        assert kept in evaluate(READ)


def check_maths(evaluate):
    for text, formulas in TYPESET.items():
        evaluate(DRAW, text)
        assert wait_until(lambda: evaluate(FORMULAS)) == formulas


def check_directions(evaluate):
    for opening in "Here it is:\n", "Here it **is**:\n", "Here it **is**:\n\n- ":
        evaluate(DRAW, opening + ARABIC)
        assert evaluate(FULL_STOP_IS_LEFTMOST, ARABIC), opening
    evaluate(DRAW, f"{ARABIC}\nIt means this.")
    assert not evaluate(FULL_STOP_IS_LEFTMOST, "It means this.")
