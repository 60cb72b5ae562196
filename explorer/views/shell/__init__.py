"""The server, who gets in, and the page around the tabs."""
