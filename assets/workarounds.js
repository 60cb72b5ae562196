// What makes up for Panel and Bokeh in the page. Each block has a test, in
// tests/browser/test_workarounds.py, that fails once it can go.

// Panel 1.9 copies each property into React and, a moment after drawing, copies it back. A change
// from the server in that moment is undone, or never seen if the widget is new. The code is
// generated inside a private method, for widgets that come compiled, so no hook can reach it.
{
  const component = Bokeh.Panel.ReactComponent.prototype
  const stock = component._render_code
  const subscribe = "react_proxy.on(prop, cb, true)"
  const copyBack = "targetModel.setv({ [resolvedProp]: value })"
  const state = "const [value, setValue] ="
  const unchanged = "Object.is(targetModel.attributes[resolvedProp], whenDrawn)"
  component._render_code = function () {
    return stock
      .call(this)
      .replace(state, `const whenDrawn = targetModel.attributes[resolvedProp]; ${state}`)
      .replace(subscribe, `${subscribe}; if (!${unchanged}) cb()`)
      .replace(copyBack, `if (${unchanged}) ${copyBack}`)
  }
}

// Bokeh 3.9 ignores the start of a lasso in the plot's margin, and then throws at every movement.
{
  const lasso = Bokeh.Models.LassoSelectTool.prototype.default_view.prototype
  const stock = lasso._pan_start
  lasso._pan_start = function (event) {
    const [sx, sy] = this.plot_view.frame.bbox.clip(event.sx, event.sy)
    stock.call(this, { ...event, sx, sy })
  }
}

// Bokeh 3.9 lets glyphs on the overlay level spill out of the frame and over the axes.
Object.defineProperty(Bokeh.Models.GlyphRenderer.prototype.default_view.prototype, "needs_clip", {
  value: true,
})

// Panel's Material drop-down opens on a click alone.
addEventListener("keydown", event => {
  const [target] = event.composedPath()
  const isClosed = target.matches?.("div[role=combobox][aria-expanded=false]")
  if (isClosed && ["Enter", " ", "ArrowDown", "ArrowUp"].includes(event.key)) target.click()
})
