import panel_material_ui as pmui
import pytest
from bokeh.document import Document
from panel.io.state import set_curdoc

from explorer.catalogs import limits
from explorer.catalogs.collection import read_collection
from explorer.catalogs.sources import Upload
from explorer.views.data.tab import DataView
from explorer.views.state.page_state import Launch, State
from explorer.views.widgets.upload import Uploader
from tests.catalogs.files import stars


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


@pytest.mark.parametrize("on_host", [True, False])
def test_only_the_host_may_fetch_or_look_into_its_files(tmp_path, on_host):
    stars().to_csv(tmp_path / "private.csv")
    with set_curdoc(Document()):
        view = DataView(State(Launch([read_collection(tmp_path / "private.csv")]), on_host))
    assert ("Fetch" in [button.label for button in view.controls.select(pmui.Button)]) == on_host
    assert (view._subject is not None) == on_host
