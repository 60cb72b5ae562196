// Text on Bokeh's canvases does not follow the page's size, but does follow these variables.
const LARGE_TYPE = {
  "font-size": "22px",
  "--bk-axis-label-text-font-size": "19px",
  "--bk-major-label-text-font-size": "17px",
  "--bk-label-text-font-size": "17px",
  "--bk-title-text-font-size": "17px",
  "--bk-text-font-size": "19px",
}

// What the server asks of the browser itself. Each action is named after the property that drives it.
const ACTIONS = {
  download(model) {
    const { name, base64 } = model.download
    if (!name) return
    const bytes = atob(base64)
    const content = new Uint8Array(bytes.length).map((_, i) => bytes.charCodeAt(i))
    const link = document.createElement("a")
    link.href = URL.createObjectURL(new Blob([content]))
    link.download = name
    link.click()
    setTimeout(() => URL.revokeObjectURL(link.href), 60000)
    model.download = {}
  },
  query(model) {
    if (model.query) history.replaceState(null, "", `${location.pathname}?${model.query}`)
  },
  tab(_model, view) {
    view.root.shadow_el.querySelector(".main-scroll")?.scrollTo(0, 0)
  },
  large_type(model) {
    for (const [property, size] of Object.entries(LARGE_TYPE)) {
      document.documentElement.style.setProperty(property, model.large_type ? size : "")
    }
  },
}

export function render({ model, view }) {
  for (const [property, act] of Object.entries(ACTIONS)) {
    model.on(property, () => act(model, view))
    act(model, view)
  }
}
