"""A stand-in for a browser's page."""

import queue
import threading


class Page:
    """Runs what is posted to it only when asked, on the test's own thread."""

    def __init__(self):
        self.ended, self.posted = threading.Event(), queue.Queue()

    def post(self, callback, *arguments):
        self.posted.put(lambda: callback(*arguments))

    post_at_once = post

    def later(self, callback, milliseconds):
        self.post(callback)

    def run_until(self, is_done):
        while not is_done():
            self.posted.get(timeout=120)()

    def catch_up(self):
        self.run_until(self.posted.empty)
