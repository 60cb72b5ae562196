"""Bokeh figures that are built once, and then follow the sliders."""
