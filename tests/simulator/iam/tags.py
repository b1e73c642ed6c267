"""Tags of roles, instance profiles and OIDC providers."""

from simulator.errors import AwsError
from simulator.world import Json


def merged(tags: dict[str, str], added: list[Json]) -> dict[str, str]:
    """Keys ignore case, `aws:` is reserved, and the limit is 50 (IAM User Guide)."""
    keys = [tag["Key"].lower() for tag in added]
    if len(set(keys)) < len(keys):
        raise AwsError("InvalidInput", "Duplicate tag keys found. Tag keys are case insensitive.")
    if any(key.startswith("aws:") for key in keys):
        raise AwsError("InvalidInput", "Tag keys beginning with aws: are reserved for system use.")
    result = without(tags, keys) | {tag["Key"]: tag["Value"] for tag in added}
    if len(result) > 50:
        raise AwsError("LimitExceeded", "The number of tags has reached the maximum limit.", 409)
    return result


def without(tags: dict[str, str], keys: list[str]) -> dict[str, str]:
    gone = {key.lower() for key in keys}
    return {key: value for key, value in tags.items() if key.lower() not in gone}


def listed(tags: dict[str, str]) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]
