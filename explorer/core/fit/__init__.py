"""The isochrone fit, and when it declines. `isochrone_fit.py` calls the rest in turn."""
