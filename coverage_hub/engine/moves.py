"""Code that left one place and appears in another: whole files, and blocks of lines."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, takewhile

from coverage_hub.engine.edits import Edits

Place = tuple[str, int]

# Git's thresholds. Anything slighter, such as a closing brace, turns up everywhere by chance.
RENAME_SIMILARITY = 0.5
BLOCK_LETTERS = 20
BLOCK_LINES = 2

# A line found in more places than this identifies none of them, and would make the search quadratic.
_MOST_PLACES = 50
# A block's letters are counted in its first lines, and in the first bytes of each.
_COUNTED_LINES, _COUNTED_BYTES = 50, 200
_NOT_LETTERS = bytes(byte for byte in range(256) if not chr(byte).isalnum())


def similar_files(deleted: Mapping[str, list[bytes]], added: Mapping[str, list[bytes]]) -> dict[str, str]:
    """Renames with edits, as {old path: new path}; the most alike pair first."""
    old = {path: _without_style(lines) for path, lines in deleted.items()}
    old_sizes = {path: _size(counts) for path, counts in old.items()}
    holders = defaultdict(list)
    for path, counts in old.items():
        for line in counts:
            holders[line].append(path)

    pairs = []
    for new_path, lines in added.items():
        new = _without_style(lines)
        new_size = _size(new)
        leads = Counter(p for line in new if len(paths := holders.get(line, ())) <= _MOST_PLACES for p in paths)
        for old_path, _ in leads.most_common(5):
            # `&` walks its left side, and one long old file may be a lead of many new ones.
            similarity = _size(new & old[old_path]) / max(old_sizes[old_path], new_size)
            if similarity >= RENAME_SIMILARITY:
                pairs.append((-similarity, old_path, new_path))

    renames: dict[str, str] = {}
    taken = set()
    for _, old_path, new_path in sorted(pairs):
        if old_path not in renames and new_path not in taken:
            renames[old_path] = new_path
            taken.add(new_path)
    return renames


def moved_lines(
    by_old_path: Mapping[str, Edits],
    by_new_path: Mapping[str, Edits],
    accept: Callable[[Place, Place, int], bool] = lambda origin, target, length: True,
) -> dict[Place, Place]:
    """{old place: new place}. Indentation may change, and each removed line moves at most once.

    `accept` makes the final decision on each block of equal lines.
    """
    removed = {
        (path, line): edits.old[line - 1].strip()
        for path, edits in by_old_path.items()
        for hunk in edits.hunks
        for line in hunk.removed
    }
    starts = defaultdict(list)
    for place, text in removed.items():
        starts[text].append(place)

    def matching(origin: Place, texts: list[bytes], first: int) -> int:
        path, line = origin
        steps = range(len(texts) - first)
        return sum(1 for _ in takewhile(lambda n: removed.get((path, line + n)) == texts[first + n], steps))

    moves = {}
    for path, first_line, texts in _added_runs(by_new_path):
        unclaimed = 0
        for at, least in _shortest_blocks(texts):
            if at < unclaimed:
                continue
            # One look at the block's last line rules out most origins.
            origins = [
                (old_path, line)
                for old_path, line in starts.get(texts[at], [])[:_MOST_PLACES]
                if removed.get((old_path, line + least - 1)) == texts[at + least - 1]
            ]
            blocks = sorted(((matching(each, texts, at), each) for each in origins), reverse=True)
            if not blocks or blocks[0][0] < least:
                continue
            accepted = ((n, each) for n, each in blocks if n >= least and accept(each, (path, first_line + at), n))
            length, origin = next(accepted, (0, ("", 0)))
            for step in range(length):
                place = origin[0], origin[1] + step
                moves[place] = path, first_line + at + step
                del removed[place]
            unclaimed = at + (length or blocks[0][0])  # A part of a refused block has no more to show for itself.
    return moves


def _added_runs(files: Mapping[str, Edits]) -> Iterator[tuple[str, int, list[bytes]]]:
    for path, edits in files.items():
        for _, added in edits.hunks:
            yield path, added.start, [edits.new[line - 1].strip() for line in added]


def _shortest_blocks(texts: list[bytes]) -> Iterator[tuple[int, int]]:
    """Each index at which a moved block could start, with the fewest lines that it would need to count as one.

    Knowing this first keeps the search linear: a long match is only followed if it will be taken.
    """
    letters = list(accumulate((len(text[:_COUNTED_BYTES].translate(None, _NOT_LETTERS)) for text in texts), initial=0))
    filled = list(accumulate(map(bool, texts), initial=0))
    for at, text in enumerate(texts):
        enough_letters = bisect_left(letters, letters[at] + BLOCK_LETTERS, at)
        end = max(enough_letters, bisect_left(filled, filled[at] + BLOCK_LINES, at))
        if text and enough_letters - at <= _COUNTED_LINES and end <= len(texts):
            yield at, end - at


def _without_style(lines: list[bytes]) -> Counter[bytes]:
    """A file is often renamed and formatted at once."""
    return Counter(line.translate(None, b" \t'\";,") for line in lines)


def _size(lines: Counter[bytes]) -> int:
    return sum((len(line) + 1) * count for line, count in lines.items())
