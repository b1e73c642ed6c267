"""STS. Any role can be assumed, whether or not it exists, and its sessions act in its account."""

import re
import secrets
from datetime import timedelta

from simulator.errors import AwsError
from simulator.operations import operation
from simulator.world import Call, Caller, Json


@operation("sts")
def get_caller_identity(call: Call) -> Json:
    session = call.caller.session
    user_id = (
        f"AROA{call.account.id}ROLE0:{session.rpartition('/')[2]}"
        if session
        else f"AIDA{call.account.id}USER0"
    )
    return {"Account": call.account.id, "Arn": call.caller_arn, "UserId": user_id}


@operation("sts")
def assume_role(call: Call) -> Json:
    match = re.fullmatch(r"arn:([\w-]+):iam::(\d{12}):(role/(?:.*/)?([^/]+))", call.params["RoleArn"])
    if not match:
        raise AwsError("ValidationError", f"{call.params['RoleArn']} is invalid")
    partition, account, principal, role_name = match.groups()
    session_name = call.params["RoleSessionName"]
    session = f"assumed-role/{role_name}/{session_name}"
    key = "ASIA" + secrets.token_hex(8).upper()
    call.world.sessions[key] = Caller(account, principal, session)
    return {
        "Credentials": {
            "AccessKeyId": key,
            "SecretAccessKey": secrets.token_urlsafe(30),
            "SessionToken": secrets.token_urlsafe(90),
            "Expiration": call.now + timedelta(seconds=call.params.get("DurationSeconds", 3600)),
        },
        "AssumedRoleUser": {
            "Arn": f"arn:{partition}:sts::{account}:{session}",
            "AssumedRoleId": f"AROA{account}ROLE0:{session_name}",
        },
    } | call.pick("SourceIdentity")


@operation("sts")
def assume_role_with_web_identity(call: Call) -> Json | None:
    return assume_role(call)
