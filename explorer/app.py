"""What `panel serve explorer/app.py` runs."""

from explorer.views.shell.session import ungated_page

ungated_page().servable()
