"""The page's address: the view and how its set was read, so that it gives the same numbers."""

import hmac
import json
from dataclasses import dataclass

from explorer.catalogs.options import ReadOptions
from explorer.core.data.collection import Collection
from explorer.core.errors import InputError
from explorer.storage.project import Values
from explorer.storage.served import ServedSet, origin_of, reread
from explorer.views.state.jobs import Settled
from explorer.views.state.page_state import State
from explorer.views.state.snapshot import READ, SEAL, SET, defaults, from_query, to_query
from explorer.views.state.workspace import Workspace
from explorer.views.state.workspaces import Workspaces

# These change many times a second, and browsers limit how often an address may.
_DRAGGED = (int, float)


@dataclass(frozen=True)
class Arrival:
    """A visitor's workspace, and what the link that they came by asks of it."""

    workspace: Workspace
    values: Values
    reread: Collection | None = None
    problem: str = ""


def arrive(workspaces: Workspaces, key: str, query: str, is_host: bool) -> Arrival:
    """The slow part of opening a page. It changes nothing, so any thread may do it."""
    workspace, values = workspaces.get(key), from_query(query)
    given, seal, title = values.pop(READ, None), values.pop(SEAL, ""), values.get(SET, "")
    collection = workspace.work.sets.get(title)
    base = (
        workspaces.served.behind(collection) if collection else workspaces.served.sets().get(title)
    )
    if not (collection or base):
        return Arrival(workspace, values)
    try:
        options = _usual(base) if given is None else ReadOptions.from_given(given)
        if collection and options == origin_of(collection).options:
            return Arrival(workspace, values)
        if base and base.is_private and not is_host and options != _usual(base):
            due = _seal(workspaces, base, options)
            if not hmac.compare_digest(seal.encode(), due.encode()):
                raise InputError("only the host can read its files with other choices.")
        if collection:
            return Arrival(workspace, values, reread(collection, options, workspaces.served))
        assert base
        return Arrival(workspace, values, base.read(options))
    except InputError as error:
        return Arrival(workspace, values, problem=f"Ignored its reading choices: {error}")


def follow_link(state: State, arrival: Arrival) -> None:
    """A link that names a set is a whole view. Any other only alters the visitor's last one."""
    workspace, values, before = state.workspace, arrival.values, state.workspace.work
    sentence = "This link has replaced some of your own choices."
    with state.undoable(sentence):
        if collection := arrival.reread:
            workspace.change(lambda work: work.with_set(collection))
        if SET in values:
            values = defaults("cluster") | values
        for problem in filter(None, [arrival.problem, *state.restore(values)]):
            state.notify(f"In this link: {problem}")
    own = arrival.reread and before.sets.get(arrival.reread.title)
    if own and origin_of(own).options != _usual(state.launch.served.behind(own)):
        workspace.offer_undo(sentence, before)


def keep_address(state: State, workspaces: Workspaces) -> None:
    """Save the view and rewrite the address, now and whenever a setting changes."""

    def write() -> None:
        state.save_view()
        values, options = state.snapshot(), origin_of(state.collection).options
        base = state.launch.served.behind(state.collection)
        if options != _usual(base):
            values[READ] = options.given()
            if base and base.is_private and state.launch.shared:
                values[SEAL] = _seal(workspaces, base, options)
        state.bridge.query = to_query(values)

    def changed(*events: object) -> None:
        is_drag = all(type(getattr(event, "new", None)) in _DRAGGED for event in events)
        (settled.trigger if is_drag else write)()

    settled = Settled(state.visit, write)
    state.watch(changed)
    write()


def _usual(base: ServedSet | None) -> ReadOptions:
    return base.origin.options if base else ReadOptions()


def _seal(workspaces: Workspaces, base: ServedSet, options: ReadOptions) -> str:
    """Whoever is handed a link with this may read the host's file in that one way."""
    text = json.dumps(["link", base.fingerprint, options.given()], sort_keys=True)
    return hmac.new(workspaces.folder.secret, text.encode(), "sha256").hexdigest()[:24]
