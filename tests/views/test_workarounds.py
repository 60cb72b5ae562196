"""Faults of the stock libraries. When a test fails, the workaround that it names can go."""

import asyncio
import gc
import subprocess
import sys
from pathlib import Path

import panel as pn
import panel_material_ui as pmui
from bokeh.document import Document
from bokeh.models import ImportedStyleSheet
from panel.io import document as panel_document
from tornado.websocket import WebSocketClosedError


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


def test_the_patches_are_needed_as_stock_events_take_no_lock_and_every_page_hears_of_them():
    script = """if True:
        import panel as pn, panel_material_ui as pmui
        assert not hasattr(pn.reactive.Syncable._event_coroutine, "lock")
        page = pmui.Page(busy_indicator=None)
        pn.state._add_busy_event("another visitor's click")
        assert page.busy
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_prepare_document_is_needed_as_stylesheets_come_from_outside_by_default():
    sheets = pn.Column().get_root(Document()).select({"type": ImportedStyleSheet})
    assert any(sheet.url.startswith("https://") for sheet in sheets)


def test_report_at_once_is_needed_as_a_stock_slider_waits_and_has_no_setting_for_it():
    assert pmui.FloatSlider._debounce > 0
    assert not [name for name in pmui.FloatSlider.param if "debounce" in name]


def test_take_uploads_is_needed_as_a_stock_input_changes_nothing_when_a_file_is_refused():
    widget = pmui.FileInput(max_total_file_size=2)
    before = widget.param.values()
    widget._handle_msg({"status": "error", "error": "The file exceeds the maximum size."})
    assert widget.param.values() == before


def test_put_text_is_needed_as_a_stock_box_keeps_what_is_typed_when_its_value_is_set_again():
    box = pmui.TextInput(value="old")
    box._process_events({"value_input": "typed"})
    box.value = "old"
    assert box.value_input == "typed"


def test_plain_is_needed_as_a_stock_menu_makes_icons_of_its_labels():
    assert "render_icon_text(" in (Path(pmui.__file__).parent / "widgets/Select.jsx").read_text()
