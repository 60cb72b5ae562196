"""What is written for users: tables, project files, results folders and workspaces."""
