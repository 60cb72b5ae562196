"""Results as HoloViews figures, for the dashboard, a notebook or a PDF."""
