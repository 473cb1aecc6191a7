"""Reads YAML into settings. It works on PyYAML's nodes, which keep line numbers and each value as it was written."""

import re

import yaml

from coverage_hub.configuring.settings import Setting
from coverage_hub.engine.errors import InputError

_MOST_EXPANDED = 1_000_000  # In characters, with every alias written out.
_COST_OF_A_NODE = 20
_MOST_LEVELS = 30

_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"

_SECRET_KEY = re.compile("token|secret|password|url", re.IGNORECASE)
_SECRET_TEXT = re.compile(r"(?:secret|token)[:=]|://|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
# A slip such as `repo_token:abc123` can make a token part of a key, so a key is shown only if it is made of words.
_WORDS = re.compile(r"(?:[A-Za-z0-9]{1,19}+[_. /-]*+){1,8}")
_LONG_WORD = re.compile("[A-Za-z0-9]{20}")
_NO_BREAK_SPACE = re.compile(r"(?:^|:)\xa0")  # As pasted from a web page. YAML reads it as a letter.
_QUOTED_NAME = re.compile(r" '!?[\w-]{2,}!?'")  # An alias or a tag in one of PyYAML's messages.


def read(data: bytes) -> Setting:
    try:
        node = yaml.compose(data, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise _refusal(f"It is not valid YAML. {_explain(error)}") from None
    except yaml.YAMLError:
        raise _refusal("It is not text in UTF-8, or it holds a control character.") from None
    except RecursionError:
        raise _too_deep() from None
    if node is None or node.tag == _NULL:
        return Setting(value={})
    if not isinstance(node, yaml.MappingNode):
        raise _refusal("It holds no settings. Each needs the form `key: value`, with a space after the colon.")
    return _Expansion().setting(node, "", "", 1, 0)


def _explain(error: yaml.MarkedYAMLError) -> str:
    """PyYAML's own message quotes the line, which may hold a token."""
    problem = _QUOTED_NAME.sub("", ", ".join(filter(None, (error.context, error.problem))))
    place = f"Line {mark.line + 1}, column {mark.column + 1}: " if (mark := error.problem_mark) else ""
    hint = " An alias (*name) needs an anchor (&name) before it, and a pattern that starts with * needs quotes."
    return f"{place}{problem}.{hint if 'alias' in problem else ''}"


class _Expansion:
    """Writes out aliases and merge keys, within a budget."""

    def __init__(self) -> None:
        self._left = _MOST_EXPANDED
        self._secrets: set[yaml.Node] = set()  # An alias of a token is a token.

    def setting(self, node: yaml.Node, key: str, path: str, line: int, level: int) -> Setting:
        self._spend(node, level)
        setting = Setting(key, path, line)
        if isinstance(node, yaml.MappingNode):
            setting.value = self._entries(node, path, level)
        elif isinstance(node, yaml.SequenceNode):
            setting.value = [self.setting(item, key, path, item.start_mark.line + 1, level + 1) for item in node.value]
        elif node.tag != _NULL:
            # YAML takes an unquoted `!tests/` for a tag, where its author meant a negated path.
            setting.value = node.value or (node.tag if node.tag.startswith("!") else "")
            if _SECRET_KEY.search(key) or _SECRET_TEXT.search(str(setting.value)):
                self._secrets.add(node)
            setting.secret = node in self._secrets
        return setting

    def _entries(self, node: yaml.MappingNode, path: str, level: int) -> dict[str, Setting]:
        merged: dict[str, Setting] = {}
        own: dict[str, Setting] = {}
        for key, value in node.value:
            self._spend(key, level)
            line = key.start_mark.line + 1
            if key.tag == _MERGE:
                for source in reversed(value.value) if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        raise _refusal(f"It is not valid YAML. Line {line}: only a mapping can be merged.")
                    merged |= self._entries(source, path, level + 1)
                continue
            if not isinstance(key, yaml.ScalarNode):
                raise _refusal(f"Line {line} has a key that is not text. If it is a template, fill it in first.")
            name, secret = key.value, key in self._secrets or bool(_SECRET_TEXT.search(key.value))
            shown = name if not secret and _WORDS.fullmatch(name.strip("_.")) and not _LONG_WORD.search(name) else "?"
            setting = self.setting(value, "" if secret else name, f"{path}.{shown}" if path else shown, line, level + 1)
            if name in own:
                setting.remark(f"Line {own[name].line} has the same key. Only the last one counts.")
            own[name] = setting
        return merged | own

    def _spend(self, node: yaml.Node, level: int) -> None:
        self._left -= _COST_OF_A_NODE + len(node.value) + len(node.tag)
        if self._left < 0:
            raise _refusal("It holds too many values, counting those that its aliases repeat.")
        if level > _MOST_LEVELS:
            raise _too_deep()
        if isinstance(node, yaml.ScalarNode) and not node.style and _NO_BREAK_SPACE.search(node.value):
            raise _refusal(f"Line {node.start_mark.line + 1} has a no-break space, where YAML needs a plain one.")


def _too_deep() -> InputError:
    return _refusal(f"It is nested more than {_MOST_LEVELS} levels deep, or an alias refers to itself.")


def _refusal(message: str) -> InputError:
    return InputError("invalid_config", message)
