"""A stack that pulumi-eks has deployed, and what must hold when it moves."""

import hashlib
import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

import yaml

from harness.account import Account, pages
from harness.stack import Run, Stack
from harness.values import Json
from migration.exports import mapped, name_of, replaced
from migration.rebuilding import rebuild

EDIT = {"public_access_cidrs": ["203.0.113.0/24"]}
"""A program passes `**edit` to one of its clusters."""
_PRELUDE = "import others\nimport pulumi_eks_native as eks\n"


@dataclass
class Deployed:
    aws: Account
    stack: Stack
    entries: list[Json]
    ids: dict[str, str]

    @classmethod
    def of(cls, aws: Account, stack: Stack, entries: list[Json], is_built: bool = True) -> "Deployed":
        """Puts the objects into the account, unless told not to, and the state into the stack."""
        root = entries[0]["urn"]
        ids = rebuild(aws, entries) if is_built else {}
        ids |= {root: "urn:pulumi:test::test::pulumi:pulumi:Stack::test-test"}
        ids |= {"::".join(root.split("::")[:2]) + "::": "urn:pulumi:test::test::"}
        deployed = cls(aws, stack, mapped(entries, ids), ids)
        deployed.store()
        return deployed

    def store(self, **deployment: object) -> None:
        """Makes `entries` the stack's state."""
        salt = yaml.safe_load((self.stack.folder / "Pulumi.test.yaml").read_text())["encryptionsalt"]
        version = "v3.137.0"
        magic = hashlib.sha256(version.encode()).hexdigest()
        deployment |= {
            "manifest": {"time": "2025-01-01T00:00:00Z", "version": version, "magic": magic},
            "secrets_providers": {"type": "passphrase", "state": {"salt": salt}},
            "resources": self.entries,
        }
        with NamedTemporaryFile(suffix=".json") as file:
            Path(file.name).write_text(json.dumps({"version": 3, "deployment": deployment}))
            self.stack.pulumi("stack", "import", f"--file={file.name}")

    def migrate(self, *arguments: str, fails: bool = False) -> str:
        return self.stack.provider_command("migrate", *arguments, fails=fails)

    def assert_is_refused(self, *arguments: str) -> str:
        before = self.files()
        printed = self.migrate("--yes", *arguments, fails=True)
        assert self.files() == before, "a refusal has changed the project's folder or its state"
        return printed

    def files(self) -> dict[Path, bytes]:
        paths = [self.stack.state_file, *self.stack.folder.glob("*.*")]
        return {path: path.read_bytes() for path in paths}

    def others(self) -> list[Json]:
        """The old entries that the stack still has, as those of other providers."""
        kept = {(entry["type"], name_of(entry)) for entry in self.stack.stored()}
        return [entry for entry in self.entries[1:] if (entry["type"], name_of(entry)) in kept]

    def program(self, program: str, edit: Json | None = None) -> None:
        """Sets the program, whose `eks` is our SDK. The module `others` declares what has not moved."""
        shutil.copy(Path(__file__).with_name("others.py"), self.stack.folder)
        (self.stack.folder / "others.json").write_text(json.dumps(self.others()))
        self.stack.program(_PRELUDE, f"edit = {edit or {}}", replaced(program, self.ids))

    def assert_moves_without_change(self, program: str, *arguments: str) -> str:
        """Migrates, and gives what that printed."""
        writes = len(self.aws.writes())
        printed = self.migrate("--yes", *arguments)
        self.program(program)
        _assert_no_change(self.stack.preview())
        _assert_no_change(self.stack.preview("--refresh"))
        _assert_no_change(self.stack.up())
        assert self.aws.writes(writes) == [], f"AWS was written to: {self.aws.writes(writes)}"
        _assert_no_change(self.stack.preview("--refresh"))
        return printed

    def assert_takes_an_edit(self, program: str) -> None:
        writes = len(self.aws.writes())
        self.program(program, EDIT)
        run = self.stack.up()
        assert self.aws.writes(writes) == ["UpdateClusterConfig"], run.text

    def assert_destroy_leaves_nothing(self) -> None:
        """What other providers manage stays, with its parts, since their stand-in deletes nothing."""
        theirs = {entry.get("id") for entry in self.others()}
        gateways = pages(self.aws.ec2, "describe_nat_gateways", "NatGateways")
        theirs |= {address["NetworkInterfaceId"] for it in gateways for address in it["NatGatewayAddresses"]}
        self.stack.destroy()
        left = [(kind, id) for kind, id in self.aws.inventory() if not {id, id.split("/")[0]} & theirs]
        assert left == [], f"destroy has left {left}"


def _assert_no_change(run: Run) -> None:
    differences = (line for line in run.text.splitlines() if not re.search(r"\(same\)|^ +\[\w+=", line))
    assert run.changes == {}, "\n".join([str(run.changes), *differences])
    assert not any("replace" in op for op, _ in run.provider_steps), run.text
