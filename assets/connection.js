// Says at once when the server is out of reach, and loads the page anew when it is back. The work
// is in the workspace and the view in the address, so nothing is lost by that.
window.connection = (() => {
  const SUSPECT = 4, HOPELESS = 20  // seconds without an answer
  let silence = 0, isClosed = false, isLeaving = false, isProbing = false

  const show = () => {
    const banner = document.getElementById("connection")
    banner.hidden = isLeaving || !(isClosed || silence > SUSPECT)
    // A slow server still gets what is done meanwhile. A closed socket does not.
    const news = isClosed ? "The connection is lost." : "The server is not answering."
    if (banner.dataset.news != news) banner.firstChild.textContent = `${news} Reconnecting…`
    banner.dataset.news = news
    banner.classList.toggle("closed", isClosed)
    for (const part of document.body.children) part.inert = isClosed && part != banner
  }

  const probe = async () => {
    isProbing = true
    const options = { cache: "no-store", signal: AbortSignal.timeout(4000) }
    const answer = await fetch("favicon.ico", options).catch(() => null)
    if (answer?.ok && (isClosed || silence > HOPELESS)) location.reload()
    else isProbing = false
  }

  window.WebSocket = class extends WebSocket {
    constructor(...given) {
      super(...given)
      this.addEventListener("close", () => ((isClosed = true), show()))
      // An answer may be stuck behind a large upload, so whatever moves is a sign of life.
      this.addEventListener("message", () => silence && ((silence = 0), show()))
      let waiting = 0
      setInterval(() => {
        if (this.bufferedAmount < waiting) silence = 0
        waiting = this.bufferedAmount
      }, 1000)
    }
  }

  const connection = { ping: null }
  // Ticks are counted, not seconds, since a busy or hidden page runs its timers late.
  setInterval(() => {
    if (connection.ping && !isClosed) {
      silence += 1
      if (silence > 1) connection.ping()
    }
    show()
    if ((isClosed || silence > HOPELESS) && !isProbing && !isLeaving) probe()
  }, 1000)
  addEventListener("pagehide", () => (isLeaving = true))
  addEventListener("pageshow", () => (isLeaving = false))
  return connection
})()
