from explorer.catalogs import limits
from explorer.catalogs.sources import Upload
from explorer.views.widgets.upload import Uploader


def test_the_server_counts_an_upload_whatever_the_browser_claims(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 5)
    received, failures = [], []
    widget = Uploader("Upload", received.extend, failures.append).widget
    for chunks in ([b"abc", b"def"], [b"ab", b"cd"]):
        for number, data in enumerate(chunks, 1):
            widget._handle_msg(
                {"status": "upload_event", "name": "a", "chunk": number, "data": data}
            )
        widget._handle_msg({"status": "finished"})
    assert received == [Upload("a", b"abcd")]
    assert len(failures) == 1
    assert "at most" in failures[0]
