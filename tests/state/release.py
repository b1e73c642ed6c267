"""A program and the state that one release made of it, as they are kept."""

import json
from dataclasses import dataclass
from pathlib import Path

from harness.account import Account
from harness.values import Json

RELEASES = Path(__file__).parent / "releases"
_FILES = ("program.txt", "state.json")


@dataclass(frozen=True)
class Release:
    program: str
    state: Json
    """As `pulumi stack export --show-secrets` gives it. Its secrets are made up."""

    @property
    def resources(self) -> list[Json]:
        return list(self.state["deployment"]["resources"])

    @classmethod
    def load(cls, folder: Path, aws: Account) -> "Release":
        """As if it had been deployed in this account and its network."""
        texts = [(folder / name).read_text() for name in _FILES]
        for placeholder, id in _ids(aws).items():
            texts = [text.replace(placeholder, id) for text in texts]
        return cls(texts[0], json.loads(texts[1]))

    def save(self, folder: Path, aws: Account) -> None:
        """With a line for each resource, and without the paths of the machine that it was made on."""
        kept = ({k: v for k, v in resource.items() if k != "sourcePosition"} for resource in self.resources)
        lines = ",\n".join(json.dumps(resource, separators=(",", ":")) for resource in kept)
        frame = self.state | {"deployment": self.state["deployment"] | {"resources": "RESOURCES"}}
        texts = [self.program, json.dumps(frame).replace('"RESOURCES"', f"[\n{lines}\n]") + "\n"]
        for placeholder, id in _ids(aws).items():
            texts = [text.replace(id, placeholder) for text in texts]
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in zip(_FILES, texts, strict=True):
            (folder / name).write_text(text)


def _ids(aws: Account) -> dict[str, str]:
    """What components look up in every preview, by the placeholder that stands for it."""
    subnets = {f"@subnet-{n}@": id for n, id in enumerate(aws.vpc.public + aws.vpc.private)}
    return {"@account@": aws.id, "@vpc@": aws.vpc.id, **subnets}
