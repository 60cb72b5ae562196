"""The science: arrays and small frozen dataclasses in and out; no files, no Panel."""
