"""The Members tab: from a raw cone to the stars of its cluster."""
