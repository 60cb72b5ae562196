// What makes up for Panel and Bokeh in the page. Each block has a test, in
// tests/browser/test_workarounds.py, that fails once it can go.

// Bokeh 3.10 ignores the start of a lasso in the plot's margin, and then throws at every movement.
{
  const lasso = Bokeh.Models.LassoSelectTool.prototype.default_view.prototype
  const stock = lasso._pan_start
  lasso._pan_start = function (event) {
    const [sx, sy] = this.plot_view.frame.bbox.clip(event.sx, event.sy)
    stock.call(this, { ...event, sx, sy })
  }
}

// Bokeh 3.10 lets glyphs on the overlay level spill out of the frame and over the axes.
Object.defineProperty(Bokeh.Models.GlyphRenderer.prototype.default_view.prototype, "needs_clip", {
  value: true,
})

// Bokeh draws text on a canvas outside the page, where a rem never grows. Colour bars and text
// glyphs read no CSS variable either, so this is their only way to follow projector mode.
{
  const box = Bokeh.require("core/graphics").TextBox.prototype
  const stock = Object.getOwnPropertyDescriptor(box, "visuals").set
  const rem = () => parseFloat(document.documentElement.style.fontSize) || 16
  Object.defineProperty(box, "visuals", {
    set(visuals) {
      const font_size = visuals.font_size.replace(/^([\d.]+)rem$/, (_, n) => `${n * rem()}px`)
      stock.call(this, { ...visuals, font_size })
    },
  })
}

// Each pass of Bokeh's layout clears and rewrites every view's styles, mostly as they were, and the
// browser then restyles the whole page. So a pass writes drafts, and only those that differ count.
{
  const sheet = Bokeh.require("core/dom").InlineStyleSheet.prototype
  const page = Bokeh.Models["panel.models.esm.ReactiveESM"].prototype.default_view.prototype
  const stock = page.update_layout
  let drafts = null
  Object.defineProperty(sheet, "css", {
    get() {
      return drafts?.get(this) ?? this.el.textContent
    },
  })
  sheet._update = function (css) {
    if (drafts) drafts.set(this, css)
    else if (css != this.css) this.el.textContent = css
  }
  page.update_layout = function () {
    if (drafts) return stock.call(this)
    const written = (drafts = new Map())
    try {
      stock.call(this)
    } finally {
      drafts = null
      written.forEach((css, each) => each._update(css))
    }
  }
}
