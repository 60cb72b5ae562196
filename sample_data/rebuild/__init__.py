"""Rebuilds the bundled samples: `python -m sample_data.rebuild`."""
