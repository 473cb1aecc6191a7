"""Names in a PNG, which cannot borrow the reader's fonts as an SVG does."""

import pytest

from coverage_hub.badges.badge import GREEN, STYLES, Badge
from coverage_hub.badges.drawing import png, svg

pytestmark = pytest.mark.first_pass_only


def drawn(name, draw=png):
    return draw(Badge(f"{name} coverage", "90%", GREEN), STYLES["flat"])


@pytest.mark.parametrize(("one", "other"), [("тест", "ядро"), ("αβγ", "δεζ"), ("ệ", "ữ")])
def test_letters_are_drawn_and_not_boxes_that_all_look_alike(one, other):
    assert drawn(one) != drawn(other)


def test_a_script_that_the_font_lacks_becomes_an_ellipsis_in_a_png_alone():
    assert drawn("api-单元测试") == drawn("api-…")
    assert "api-单元测试".encode() in drawn("api-单元测试", svg)
