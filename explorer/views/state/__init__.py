"""What outlives a page (the workspace), and what one page shows of it."""
