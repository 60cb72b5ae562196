"""The dashboard: one view per tab, and one state object per page."""
