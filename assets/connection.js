// Says at once when the server is out of reach, and loads the page anew when it is back. The work
// is in the workspace and the view in the address, so nothing is lost by that.
{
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
    const options = { method: "HEAD", cache: "no-store", signal: AbortSignal.timeout(4000) }
    const answer = await fetch("static/js/bokeh.min.js", options).catch(() => null)
    if (answer?.ok && (isClosed || silence > HOPELESS)) location.reload()
    else isProbing = false
  }

  // Not a change to the document, each of which makes Bokeh put off freeing old models.
  const PING = [JSON.stringify({ msgid: "ping", msgtype: "SERVER-INFO-REQ" }), "{}", "{}"]
  let socket = null, unsent = 0

  window.WebSocket = class extends WebSocket {
    constructor(...given) {
      super(...given)
      this.addEventListener("close", () => ((isClosed = true), show()))
      this.addEventListener("message", () => {
        socket = this
        if (silence) (silence = 0), show()
      })
    }
  }

  // Ticks are counted, not seconds, since a busy or hidden page runs its timers late.
  setInterval(() => {
    if (socket && !isClosed) {
      // An answer may be stuck behind a large upload, so its progress is a sign of life too.
      silence = socket.bufferedAmount < unsent ? 0 : silence + 1
      unsent = socket.bufferedAmount
      if (silence > 1) PING.forEach(part => socket.send(part))
    }
    show()
    if ((isClosed || silence > HOPELESS) && !isProbing && !isLeaving) probe()
  }, 1000)
  addEventListener("pagehide", () => (isLeaving = true))
  addEventListener("pageshow", () => (isLeaving = false))
}
