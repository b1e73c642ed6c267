"""One resource, taken through the requests that the engine would make, at a fraction of the CLI's cost."""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from harness.plugin import Plugin, Refused
from harness.values import Json, at, edited


@dataclass(frozen=True)
class State:
    id: str
    inputs: Json
    outputs: Json
    partial: bool = False


@dataclass(frozen=True)
class Step:
    """`op` is create, same, update, replace or delete. `changes` is the detailed diff, from path to kind."""

    op: str
    changes: dict[str, str] = field(default_factory=dict)
    delete_first: bool = False
    inputs: Json = field(default_factory=dict, repr=False)
    outputs: Json = field(default_factory=dict, repr=False)
    warnings: str = ""


class Resource:
    """Each method raises `Refused` where the engine would report an error."""

    def __init__(self, plugin: Plugin, token: str, name: str = "subject") -> None:
        self.plugin = plugin
        self.urn = f"urn:pulumi:test::test::eks-native:{token}::{name}"
        self.state: State | None = None
        self.replaced: list[State] = []
        """Predecessors that go once their replacement is ready."""
        self.ignore_changes: Sequence[str] = ()
        self.timeout = 0.0
        self.seed: bytes | None = None
        """Set it, and generated names come out the same each time."""

    @property
    def id(self) -> str:
        return self._stored.id

    @property
    def inputs(self) -> Json:
        return self._stored.inputs

    @property
    def outputs(self) -> Json:
        return self._stored.outputs

    @property
    def _stored(self) -> State:
        assert self.state, f"{self.urn} is not in the state"
        return self.state

    def preview(self, program: Json) -> Step:
        heard = len(self.plugin.log)
        step = self._plan(program)
        outputs = self.outputs if step.op == "same" else self._change(step, preview=True)["properties"]
        return replace(step, outputs=outputs, warnings=self._warnings(heard))

    def up(self, program: Json) -> Step:
        """As `pulumi up --skip-preview`."""
        heard = len(self.plugin.log)
        step = self._plan(program)
        if step.op == "same":
            self.state = replace(self._stored, inputs=step.inputs)
        else:
            if step.delete_first:
                self.destroy()
            self._apply(step)
        while self.replaced:
            self._delete(self.replaced[-1])
            self.replaced.pop()
        return replace(step, outputs=self.outputs, warnings=self._warnings(heard))

    def refresh(self) -> Step:
        heard, old = len(self.plugin.log), self._stored
        found = self._call("Read", id=old.id, properties=old.outputs, inputs=old.inputs)
        if "id" not in found:
            self.state = None
            return Step("delete")
        self.state = State(found["id"], found["inputs"], found["properties"])
        # The engine asks backwards: from what was read to what was stored.
        step = self._diff(old.inputs)
        return replace(step, inputs=self.inputs, outputs=self.outputs, warnings=self._warnings(heard))

    def adopt(self, id: str) -> Json | None:
        """As `pulumi import`. Gives the inputs that it would write a program from, if the resource exists."""
        found = self._call("Read", id=id, properties={})
        if "properties" not in found:
            return None
        self.state = State(found["id"], found["inputs"], found["properties"])
        return {key: value for key, value in self.inputs.items() if not key.startswith("__")}

    def get(self, id: str) -> Json | None:
        """As an SDK's `get`. Gives the outputs."""
        return self._call("Read", id=id, properties={}, inputs={}).get("properties")

    def destroy(self) -> None:
        for state in [*self.replaced, self._stored]:
            self._delete(state)
        self.state, self.replaced = None, []

    def check(self, program: Json, olds: Json | None = None) -> Json:
        seed = base64.b64encode(self.seed or os.urandom(32)).decode()
        return self.plugin.check("Check", urn=self.urn, olds=olds or {}, news=program, randomSeed=seed)

    def _plan(self, program: Json) -> Step:
        if not self.state:
            return Step("create", inputs=self.check(program))
        kept = edited(program, {path: at(self.inputs, path) for path in self.ignore_changes})
        step = self._diff(self.check(kept, self.inputs))
        if step.op == "replace":
            return replace(step, inputs=self.check(program))
        return replace(step, op="update") if self.state.partial else step

    def _diff(self, news: Json) -> Step:
        reply = self._call("Diff", **self._edit(news))
        changes = {path: diff.get("kind", "ADD") for path, diff in reply.get("detailedDiff", {}).items()}
        if reply["changes"] == "DIFF_NONE":
            return Step("same", changes, inputs=news)
        if any(kind.endswith("_REPLACE") for kind in changes.values()):
            return Step("replace", changes, reply.get("deleteBeforeReplace", False), news)
        return Step("update", changes, inputs=news)

    def _edit(self, news: Json) -> Json:
        old = {"id": self.id, "olds": self.outputs, "oldInputs": self.inputs}
        return old | {"news": news, "ignoreChanges": list(self.ignore_changes)}

    def _change(self, step: Step, *, preview: bool) -> Json:
        if step.op == "update":
            return self._call("Update", **self._edit(step.inputs), preview=preview, timeout=self.timeout)
        return self._call("Create", properties=step.inputs, preview=preview, timeout=self.timeout)

    def _apply(self, step: Step) -> None:
        try:
            reply = self._change(step, preview=False)
        except Refused as error:
            if left := error.partial:
                self._record(step, State(left["id"], left["inputs"], left["properties"], partial=True))
            raise
        self._record(step, State(reply.get("id") or self.id, step.inputs, reply["properties"]))

    def _record(self, step: Step, state: State) -> None:
        if step.op == "replace" and self.state:
            self.replaced.append(self.state)
        self.state = state

    def _delete(self, state: State) -> None:
        self._call(
            "Delete", id=state.id, properties=state.outputs, oldInputs=state.inputs, timeout=self.timeout
        )

    def _call(self, method: str, **fields: Any) -> Json:
        return self.plugin.call(method, urn=self.urn, **fields)

    def _warnings(self, since: int) -> str:
        mine = (message for message in self.plugin.log[since:] if message.urn == self.urn)
        return "\n".join(message.text for message in mine if message.severity == "warning")
