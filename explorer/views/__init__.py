"""The dashboard: one Viewer per tab, and one state object per browser."""
