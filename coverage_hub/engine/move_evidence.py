"""Whether equal lines in two places are one block that moved, or boilerplate that came and went by chance."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from itertools import chain

from coverage_hub.engine.alignment.result import Alignment
from coverage_hub.engine.definitions import Definitions
from coverage_hub.engine.edits import Hunk
from coverage_hub.engine.moves import Place
from coverage_hub.engine.tokens.dialects import dialect_of

# So many lines that occur nowhere else in the changed files are no coincidence.
UNCOMMON_LINES = 4

_COMMON_NAME = re.compile(rb"__\w+|constructor|init\w*|new|toString|to_s|String|Error|equals|hashCode|fmt|close|render")
_WORD = re.compile(rb"[\w$]+")


class _Files:
    """The changed files, before the change or after it."""

    def __init__(self, files: Mapping[str, Alignment], *, is_new: bool) -> None:
        self.files, self._side = files, int(is_new)
        self.lines = {path: each.edits.new if is_new else each.edits.old for path, each in files.items()}
        self.definitions: Callable[[str], Definitions] = cache(
            lambda path: Definitions(self.lines[path], dialect_of(path))
        )
        self.words_in = cache(self._words_in)

    @cached_property
    def counts(self) -> Counter[bytes]:
        return Counter(map(bytes.strip, chain.from_iterable(self.lines.values())))

    def hunk_at(self, path: str, line: int) -> Hunk:
        hunks = self.files[path].edits.hunks
        return hunks[bisect_right(hunks, line, key=lambda hunk: hunk[self._side].start) - 1]

    def _words_in(self, path: str, hunk: Hunk) -> set[bytes]:
        """The words on the hunk's other side, which took the place of its lines here."""
        edits, span = self.files[path].edits, hunk[not self._side]
        return set(_WORD.findall(b"\n".join((edits.old if self._side else edits.new)[span.start - 1 : span.stop - 1])))


class MoveEvidence:
    def __init__(self, by_old_path: Mapping[str, Alignment], by_new_path: Mapping[str, Alignment]) -> None:
        self._old, self._new = _Files(by_old_path, is_new=False), _Files(by_new_path, is_new=True)

    def shows_a_move(self, origin: Place, target: Place, length: int) -> bool:
        old, new = self._old, self._new
        (old_path, old_line), (path, line) = origin, target
        same_file = old.files[old_path] is new.files[path]
        left, entered = old.hunk_at(*origin), new.hunk_at(*target)
        was_in, is_in = old.definitions(old_path).name_at(old_line), new.definitions(path).name_at(line)
        if same_file and left == entered and was_in == is_in:
            return True  # It was indented or reordered where it stood.
        if any(self._is_telling_header(origin, target, step) for step in range(length)):
            return True
        if was_in != is_in and (is_in in old.words_in(old_path, left) or was_in in new.words_in(path, entered)):
            return True  # A call took its place, or it took the place of a call.
        texts = map(bytes.strip, new.lines[path][line - 1 : line - 1 + length])
        uncommon = sum(old.counts[text] == new.counts[text] == 1 and bool(_WORD.search(text)) for text in texts)
        stayed_in_its_function = was_in == is_in and (same_file or self._is_in_a_new_definition(path, line))
        return uncommon >= (1 if stayed_in_its_function and not _COMMON_NAME.fullmatch(is_in) else UNCOMMON_LINES)

    def _is_telling_header(self, origin: Place, target: Place, step: int) -> bool:
        """A block brings its name along. A name that any class may have counts only within a class of the same name."""
        was, now = (
            [each.name for each in files.definitions(path).around(line + step)]
            for files, (path, line) in ((self._old, origin), (self._new, target))
        )
        is_header = self._new.definitions(target[0]).starts_at(target[1] + step)
        return is_header and (was == now or not _COMMON_NAME.fullmatch(now[0]))

    def _is_in_a_new_definition(self, path: str, line: int) -> bool:
        home = next(self._new.definitions(path).around(line), None)
        return home is not None and home.lines.start in self._new.files[path].written
