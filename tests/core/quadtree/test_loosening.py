import numpy as np
import pytest

from explorer import CMD, Axes, InputError
from explorer.core.quadtree.loosening import loosening

AXES = Axes("B − V", "V")


def test_interlopers_move_a_median_by_half_their_number_of_places():
    # 101 members a hundredth apart in colour, and 10 unlikely stars far to the red.
    color = np.r_[np.arange(101) / 100, np.full(10, 9.0)]
    probability = np.r_[np.ones(101), np.full(10, 0.02)]
    tree, table = loosening(CMD("c", color, color, AXES), probability, depth=1)
    assert tree.medians.tolist() == [0.5]
    assert table["shift"].tolist() == pytest.approx([0] * 10 + [0.05])
    assert table.iloc[-1, :3].tolist() == pytest.approx([0.01, 111, 9.8])


def test_it_declines_without_members():
    with pytest.raises(InputError, match="too few"):
        loosening(CMD("c", np.arange(50.0), np.arange(50.0), AXES), np.full(50, 0.3))
