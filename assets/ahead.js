// Draws what Depth and Reddening do to a CMD before the server has answered. Even dust only moves
// the picture, and the clean splits are known to the last level. The server's frame then replaces
// this one, and brings the marks that go with it.
function drawAheadOfServer(bridge, doc) {
  const MOVING = ["density", "members", "splits", "labels"]
  const followed = new WeakSet(), offsets = new WeakMap()
  const local = { sync: false }
  let sliders = {}

  function follow(model) {
    if (!followed.has(model)) model.change.connect(draw)
    followed.add(model)
  }

  function draw() {
    for (const figure of ["cmd", "compared"]) {
      const part = name => doc.get_model_by_name(`${figure}.${name}`)
      const drawn = part("drawn")
      if (!drawn?.data.reddening.length) continue
      follow(drawn)
      const { reddening: [reddening], is_clean: [isClean], x: [x], y: [y] } = drawn.data
      const more = (sliders.Reddening?.value ?? reddening) - reddening
      move(doc.get_model_by_name(figure), more * x, more * y)

      const depth = sliders.Depth?.value
      const [all, splits] = [part("deepest").data, part("splits")]
      if (depth && isClean && all.level.length && splits.data.level.length != 2 ** depth - 1) {
        splits.setv({ data: cut(all, depth, reddening * x, reddening * y) }, local)
      }
    }
  }

  function move(figure, x, y) {
    const [xBefore, yBefore] = offsets.get(figure) ?? [0, 0]
    offsets.set(figure, [x, y])
    if (x != xBefore || y != yBefore) Bokeh.index.find_one(figure)?.request_repaint()
  }

  // Moving the canvas spares Bokeh from shading the density again.
  const renderer = Bokeh.Models.GlyphRenderer.prototype.default_view.prototype
  const paint = renderer._paint
  renderer._paint = function (context) {
    const [x, y] = (MOVING.includes(this.model.name) && offsets.get(this.plot_model)) || [0, 0]
    if (!x && !y) return paint.call(this, context)
    const { x_scale, y_scale } = this.coordinates
    context.save()
    context.translate(x_scale.compute(x) - x_scale.compute(0), y_scale.compute(y) - y_scale.compute(0))
    paint.call(this, context)
    context.restore()
  }

  function cut(all, depth, x, y) {
    const rows = [...all.level.keys()].filter(row => all.level[row] <= depth)
    const shift = (name, row) =>
      name == "median" ? (all.level[row] % 2 ? x : y) : ({ x0: x, x1: x, y0: y, y1: y })[name] ?? 0
    const column = name => rows.map(row => all[name][row] + shift(name, row))
    return Object.fromEntries(Object.keys(all).map(name => [name, column(name)]))
  }

  doc.on_change(({ model, attr }) => {
    if (attr == "value" && bridge.tab == "CMD" && ["Depth", "Reddening"].includes(model.label)) {
      follow((sliders[model.label] = model))
      draw()
    }
  })
  // A tab's sliders leave the page with it, and hear of no later change.
  bridge.on("tab", () => ((sliders = {}), draw()))
}
