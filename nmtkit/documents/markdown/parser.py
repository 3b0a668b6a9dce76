"""markdown-it, set up for GitHub's dialect and for what site generators add to it."""

from functools import cache

from markdown_it import MarkdownIt
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from nmtkit.documents.markdown import block_rules, inline_rules
from nmtkit.inputs import limits

_SPELT_RULES = ("backticks", "autolink", "math_inline", "link", "image", "footnote_ref", "html_inline")
_INTERRUPTED = ["paragraph", "reference", "blockquote", "list"]


@cache
def parser(is_mdx: bool, only_blocks: bool = False) -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"maxNesting": limits.MARKDOWN_DEPTH}).enable(["table", "strikethrough"])
    if is_mdx:
        markdown.disable(["code", "html_block"])
    markdown.use(footnote_plugin, inline=False, move_to_end=False).use(deflist_plugin)
    markdown.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    blocks, inlines = markdown.block.ruler, markdown.inline.ruler
    for name, rule in zip(inlines.get_active_rules(), list(inlines.getRules("")), strict=True):
        if name in _SPELT_RULES:
            inlines.at(name, inline_rules.noting_source(name, rule))
    blocks.before("table", "indented_container", block_rules.indented_container, {"alt": _INTERRUPTED})
    blocks.before("table", "directive", block_rules.directive, {"alt": _INTERRUPTED})
    inlines.after("text", "copied", inline_rules.copied)
    inlines.after("image", "enclosing", inline_rules.enclosing)
    if is_mdx:
        blocks.before("table", "module", block_rules.module)
        blocks.before("table", "jsx_lines", block_rules.jsx_lines, {"alt": _INTERRUPTED})
        inlines.after("text", "component", inline_rules.component)
    return markdown.disable(["inline", "text_join"]) if only_blocks else markdown
