"""What `panel serve explorer/app.py` runs."""

from explorer.views.session import new_page

new_page().servable()
