"""The key pair calls in which moto ignores a key's ID."""

from simulator import moto_bridge
from simulator.ec2 import tags
from simulator.ec2.filters import filtered
from simulator.errors import AwsError
from simulator.operations import operation
from simulator.world import Call, Json, Scope


def exists(scope: Scope, name: str) -> bool:
    return name in moto_bridge.ec2_backend(scope).key_pairs


def _public_key(name: str, material: str) -> str:
    """EC2 puts the key's name in place of the comment (terraform-provider-aws allows for it)."""
    return f"{' '.join(material.split()[:2])} {name}\n" if material.startswith("ssh-") else material


@operation("ec2")
def describe_key_pairs(call: Call) -> Json:
    keys = [
        {
            "KeyPairId": key.id,
            "KeyName": name,
            "KeyType": key.key_type,
            "KeyFingerprint": key.key_fingerprint,
            "CreateTime": key.create_time.replace(tzinfo=call.now.tzinfo),
            "PublicKey": _public_key(name, key.public_key) if call.params.get("IncludePublicKey") else None,
            "Tags": tags.listed(call, key.id),
        }
        for name, key in moto_bridge.ec2_backend(call).key_pairs.items()
    ]
    for member in ("KeyName", "KeyPairId"):
        if wanted := call.params.get(f"{member}s"):
            keys = [key for key in keys if key[member] in wanted]
            if missing := set(wanted) - {key[member] for key in keys}:
                raise AwsError("InvalidKeyPair.NotFound", f"The key pair '{min(missing)}' does not exist")
    return {
        "KeyPairs": filtered(
            call, keys, {"key-name": "KeyName", "key-pair-id": "KeyPairId", "fingerprint": "KeyFingerprint"}
        )
    }


@operation("ec2")
def delete_key_pair(call: Call) -> Json:
    """Deleting a key that does not exist succeeds (EC2 API reference)."""
    if not call.pick("KeyName", "KeyPairId"):
        raise AwsError("MissingParameter", "The request must contain the parameter KeyName or KeyPairId")
    keys = moto_bridge.ec2_backend(call).key_pairs
    for name, key in keys.items():
        if name == call.params.get("KeyName") or key.id == call.params.get("KeyPairId"):
            tags.forget(call, keys.pop(name).id)
            return {"Return": True, "KeyPairId": key.id}
    return {"Return": True}
