"""Faults of the stock libraries. When a test fails, the workaround that it names can go."""

import asyncio
import gc
import weakref
from pathlib import Path

import holoviews as hv
import panel as pn
import panel_material_ui as pmui
from bokeh.document import Document
from bokeh.models import ImportedStyleSheet
from panel.io import document as panel_document
from panel.io.state import set_curdoc
from tornado.websocket import WebSocketClosedError

import explorer.plots.style  # noqa: F401 (loads HoloViews' Bokeh options)


def test_the_log_filter_is_needed_as_updates_to_a_closed_page_are_abandoned():
    async def leave():
        loop, document, reports = asyncio.get_running_loop(), Document(), []
        loop.set_exception_handler(lambda _, report: reports.append(report.get("exception")))
        writes = [loop.create_future(), loop.create_future()]
        writes[1].set_exception(WebSocketClosedError())
        panel_document._WRITE_FUTURES[document] = writes
        sending = asyncio.ensure_future(panel_document._run_write_futures(document))
        await asyncio.sleep(0)
        sending.cancel()  # as Panel does when it destroys the document
        await asyncio.wait([sending])
        del writes, sending
        await asyncio.sleep(0)
        gc.collect()
        return reports

    assert WebSocketClosedError in map(type, asyncio.run(leave()))


def test_prepare_document_is_needed_as_the_first_busy_page_is_held_by_an_endless_task(monkeypatch):
    async def is_held():
        document = Document()
        with set_curdoc(document):
            pn.state._add_busy_event("a click")
            pn.state._remove_busy_event("a click")
        held = weakref.ref(document)
        del document
        gc.collect()
        was_held = held() is not None
        pn.state._busy_cleanup_scheduled.stop()
        return was_held

    monkeypatch.setattr(type(pn.state), "_busy_cleanup_scheduled", None)
    assert asyncio.run(is_held())


def test_prepare_document_is_needed_as_stylesheets_come_from_outside_by_default():
    sheets = pn.Column().get_root(Document()).select({"type": ImportedStyleSheet})
    assert any(sheet.url.startswith("https://") for sheet in sheets)


def test_let_go_is_needed_as_a_stock_page_is_never_freed():
    page = weakref.ref(pmui.Page())
    gc.collect()
    assert page() is not None


def test_report_at_once_is_needed_as_a_stock_slider_waits_and_has_no_setting_for_it():
    assert pmui.FloatSlider._debounce > 0
    assert "value" not in pmui.FloatSlider._busy__ignore
    assert not [name for name in pmui.FloatSlider.param if "debounce" in name]


def test_take_uploads_is_needed_as_a_stock_input_takes_more_than_its_limit():
    widget = pmui.FileInput(max_total_file_size=2)
    chunk = {"name": "a", "chunk": 1, "total_chunks": 1, "mime_type": "", "data": b"abc"}
    widget._handle_msg({"status": "upload_event"} | chunk)
    widget._handle_msg({"status": "finished"})
    assert widget.value == b"abc"


def test_plain_is_needed_as_a_stock_menu_makes_icons_of_its_labels():
    assert "render_icon_text(" in (Path(pmui.__file__).parent / "widgets/Select.jsx").read_text()


def test_holoviews_pane_is_needed_as_a_stock_pane_restyles_the_whole_document():
    document = Document()
    pn.pane.HoloViews(hv.Curve([1, 2]), design=pmui.MaterialDesign).get_root(document)
    assert document.theme._json["attrs"]


def test_weakly_hooked_is_needed_as_a_hook_outlives_its_figure():
    def hook(*_):
        pass

    figure, held = hv.Curve([1, 2]).opts(hooks=[hook]), weakref.ref(hook)
    hv.render(figure * hv.Curve([2, 1]))
    del figure, hook
    gc.collect()
    assert held() is not None
