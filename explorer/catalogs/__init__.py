"""Files, downloads and the bundled samples, turned into the objects of `explorer.core`."""
