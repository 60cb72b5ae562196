"""One module per command. Each imports its libraries when it runs, so `--help` stays quick."""
