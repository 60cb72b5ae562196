// What the server asks of the browser itself: saving a file, the address bar and the type size.
const ACTIONS = {
  save({ name, base64 }) {
    const bytes = atob(base64)
    const content = new Uint8Array(bytes.length).map((_, i) => bytes.charCodeAt(i))
    const link = document.createElement("a")
    link.href = URL.createObjectURL(new Blob([content]))
    link.download = name
    link.click()
    setTimeout(() => URL.revokeObjectURL(link.href), 60000)
  },
  address({ query }) {
    history.replaceState(null, "", location.pathname + (query ? `?${query}` : ""))
  },
}

export function render({ model }) {
  model.on("msg:custom", (message) => ACTIONS[message.action](message))
  const setTypeSize = () => {
    document.documentElement.style.fontSize = model.large_type ? "22px" : ""
    window.dispatchEvent(new Event("resize"))
  }
  model.on("large_type", setTypeSize)
  setTypeSize()
}
