import re

from explorer.views.widgets.text import Text


def test_numbers_line_up_on_the_right_however_they_are_written():
    columns = {
        "name": ["NGC 104", "47"],
        "value": [1.5, 2.0],
        "share": ["61%", "100%"],
        "shift": ["+0.007", "-0.012"],
        "range": ["-0.7\xa0to\xa0-0.6", "13.3\xa0to\xa013.4"],
    }
    kinds = re.findall(r'<th class="(\w+)"', Text().table(columns).object)
    assert kinds == ["text", "number", "number", "number", "number"]
