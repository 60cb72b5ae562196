"""Validation of abundance clusters, after Chang, Tang, Zikry & Allen (arXiv:2506.04553).

`design` says what to run, `prepared` clusters any sample of the stars, and `study` and `choose_k`
ask the questions. Clusters are numbered from 1; 0 marks a star that a sample does not hold.
"""
