"""A page of stock components, for `test_workarounds.py`."""

import panel as pn
import panel_material_ui as pmui
from bokeh.plotting import figure

plot = figure(name="stock", tools="lasso_select", x_range=(0, 1), y_range=(0, 1), height=300)
plot.scatter([0.5], [0.5])
added = pn.Column()
add = pmui.Button(label="Add")
add.on_click(lambda _: added.append(pn.Row(pmui.Button(label=f"Added {len(added)}"))))
pmui.Page(main=[pn.Column(add, plot, added)]).servable()
