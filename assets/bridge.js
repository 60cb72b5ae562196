// Text on Bokeh's canvases does not follow the page's size, but does follow these variables.
const TYPE_SHARES = {
  "font-size": 1,
  "--bk-axis-label-text-font-size": 0.86,
  "--bk-major-label-text-font-size": 0.77,
  "--bk-label-text-font-size": 0.77,
  "--bk-title-text-font-size": 0.77,
  "--bk-text-font-size": 0.86,
}

// What the server asks of the browser itself. Each action is named after the property that drives it.
const ACTIONS = {
  cookie(model) {
    if (model.cookie) document.cookie = model.cookie
  },
  query(model) {
    if (model.query) history.replaceState(null, "", `${location.pathname}?${model.query}`)
  },
  tab(_model, view) {
    view.root.shadow_el.querySelector(".main-scroll")?.scrollTo(0, 0)
  },
  type_size({ type_size }) {
    for (const [property, share] of Object.entries(TYPE_SHARES)) {
      const size = type_size ? `${Math.round(share * type_size)}px` : ""
      document.documentElement.style.setProperty(property, size)
    }
  },
}

// A file comes as pieces, and then its name.
function receiveFiles(model) {
  let pieces = []
  model.on("msg:custom", ({ piece, name }) => {
    if (piece) pieces.push(Uint8Array.from(atob(piece), letter => letter.charCodeAt(0)))
    if (!name) return
    const link = document.createElement("a")
    link.href = URL.createObjectURL(new Blob(pieces))
    link.download = name
    link.click()
    setTimeout(() => URL.revokeObjectURL(link.href), 60000)
    pieces = []
  })
}

export function render({ model, view }) {
  for (const [property, act] of Object.entries(ACTIONS)) {
    model.on(property, () => act(model, view))
    act(model, view)
  }
  receiveFiles(model)
  drawAheadOfServer(model, view.model.document)
  const narrow = matchMedia("(width < 1700px)")
  narrow.onchange = () => (model.is_narrow = narrow.matches)
  narrow.onchange()
}
