// A pointer worked by the keyboard, so that every gesture on every plot has an equivalent.
{
  const HELP = "Arrows move, slowly with Shift. Enter clicks. Space holds or lets go. + and − zoom."
  const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }
  const WHEEL = { "+": -150, "=": -150, "-": 150 }
  // The place is in pixels from the plot's middle. Bokeh would take a long hold for another
  // gesture, so the button goes down only with the next move.
  let plot = null, x = 0, y = 0, isHeld = false, isDown = false

  const cursor = () => document.getElementById("keyboard-pointer")

  function place() {
    const box = plot.getBoundingClientRect()
    return { clientX: box.x + box.width / 2 + x, clientY: box.y + box.height / 2 + y }
  }

  function send(type, Kind = PointerEvent, more = {}) {
    const pointer = { isPrimary: true, pointerType: "mouse", pointerId: -2, buttons: +isDown }
    plot.setPointerCapture = () => {} // which only a real pointer may ask for
    plot.dispatchEvent(new Kind(type, { cancelable: true, ...place(), ...pointer, ...more }))
    delete plot.setPointerCapture
  }

  function setButton(down) {
    if (isDown != down) (isDown = down), send(down ? "pointerdown" : "pointerup")
  }

  function show() {
    const { clientX, clientY } = place()
    Object.assign(cursor().style, { left: `${clientX}px`, top: `${clientY}px` })
    Object.assign(cursor(), { hidden: false, className: isHeld ? "held" : "" })
    cursor().firstChild.textContent = HELP
  }

  function leave() {
    if (!plot) return
    setButton((isHeld = false))
    send("pointerout")
    ;(cursor().hidden = true), (plot = null)
  }

  function enter(target) {
    if (target == plot || !target.matches?.(".bk-events")) return
    leave()
    ;(plot = target), (x = y = 0)
    plot.addEventListener("blur", leave, { once: true })
    send("pointerover")
    show()
  }

  addEventListener("keyup", event => event.key == "Tab" && enter(event.composedPath()[0]))
  addEventListener("pointerdown", event => event.isTrusted && leave(), true)
  addEventListener("keydown", event => {
    const { key } = event, [target] = event.composedPath()
    const isOurs = key in MOVES || key in WHEEL || key == "Enter" || key == " "
    if (!isOurs || event.ctrlKey || event.metaKey || event.altKey) return
    enter(target)
    if (target != plot) return
    event.preventDefault()
    if (key in MOVES) {
      const step = event.shiftKey ? 2 : 16, box = plot.getBoundingClientRect()
      const within = (value, size) => Math.max(-size / 2, Math.min(value, size / 2))
      setButton(isHeld)
      x = within(x + step * MOVES[key][0], box.width)
      y = within(y + step * MOVES[key][1], box.height)
      send("pointermove")
    } else if (key in WHEEL) {
      send("wheel", WheelEvent, { deltaY: WHEEL[key] })
    } else {
      if (key == "Enter" && !isHeld) setButton(true)
      isHeld = key == " " && !isHeld
      setButton(false)
    }
    show()
  })
}
