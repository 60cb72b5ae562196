"""What `panel serve explorer/app.py` runs."""

from explorer.views.shell.session import new_page

new_page().servable()
