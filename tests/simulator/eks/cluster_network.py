"""The rules for a cluster's subnets, endpoint and address ranges."""

import ipaddress
import secrets
from ipaddress import IPv4Network, IPv6Network

from simulator.ec2 import network, security_groups
from simulator.ec2.network import Subnet
from simulator.eks.state import invalid
from simulator.errors import AwsError
from simulator.world import Json, Scope

# EKS User Guide, subnet requirements.
_UNSUPPORTED_ZONES = ("use1-az3", "usw1-az2", "cac1-az3")
_PRIVATE = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")


def existing_subnets(scope: Scope, subnet_ids: list[str]) -> list[Subnet]:
    existing = network.subnets(scope)
    if missing := set(subnet_ids) - existing.keys():
        raise invalid(f"The subnet ID '{min(missing)}' does not exist")
    return [existing[subnet_id] for subnet_id in subnet_ids]


def control_plane_subnets(scope: Scope, subnet_ids: list[str]) -> list[Subnet]:
    subnets = existing_subnets(scope, subnet_ids)
    if len({subnet.vpc_id for subnet in subnets}) > 1:
        raise invalid("Subnets specified must belong to the same VPC")
    if len({subnet.zone for subnet in subnets}) < 2:
        raise invalid("Subnets specified must be in at least two different AZs")
    for subnet in subnets:
        if subnet.zone_id in _UNSUPPORTED_ZONES:
            message = (
                "Cannot create cluster because EKS does not support creating control plane "
                f"instances in {subnet.zone}."
            )
            raise AwsError("UnsupportedAvailabilityZoneException", message)
    return subnets


def check_security_groups(scope: Scope, group_ids: list[str], vpc_id: str) -> None:
    for group_id in group_ids:
        group = security_groups.lookup(scope, group_id)
        if group is None:
            raise invalid(f"The security group '{group_id}' does not exist")
        if group.vpc_id != vpc_id:
            raise invalid(f"Security group {group_id} is not associated with the VPC {vpc_id}")


def check_control_plane_groups(scope: Scope, group_ids: list[str], vpc_id: str) -> None:
    # The default quota is 4 (AWS General Reference), though the model's text says 5.
    if len(group_ids) > 4:
        raise invalid("A cluster can have at most 4 security groups")
    check_security_groups(scope, group_ids, vpc_id)


def _cidr(text: str, member: str) -> IPv4Network | IPv6Network:
    try:
        if "/" in text:
            return ipaddress.ip_network(text)
    except ValueError:
        pass
    raise invalid(f"The following CIDR is invalid in {member}: {text}")


def _within(cidr: IPv4Network | IPv6Network, ranges: tuple[str, ...]) -> bool:
    return isinstance(cidr, IPv4Network) and any(cidr.subnet_of(IPv4Network(outer)) for outer in ranges)


def _overlaps(cidr: IPv4Network | IPv6Network, others: list[str]) -> bool:
    return any(cidr.overlaps(ipaddress.ip_network(other, strict=False)) for other in others)


def endpoint_access(old: Json, request: Json, ip_family: str) -> Json:
    """A cluster created private has no CIDRs, and one made private keeps them (containers-roadmap#2002)."""
    public = request.get("endpointPublicAccess", old.get("endpointPublicAccess", True))
    private = request.get("endpointPrivateAccess", old.get("endpointPrivateAccess", False))
    if not public and not private:
        raise invalid("Private and public endpoint access cannot both be false")
    cidrs = request.get("publicAccessCidrs") or old.get("publicAccessCidrs", [])
    if len(cidrs) > 40:
        raise invalid("publicAccessCidrs can have at most 40 entries")
    for text in request.get("publicAccessCidrs", []):
        cidr = _cidr(text, "publicAccessCidrs")
        # Reserved addresses are refused (EKS User Guide).
        if _within(cidr, _PRIVATE) or (cidr.version == 6 and ip_family != "ipv6"):
            raise invalid(f"The following CIDRs are not allowed in publicAccessCidrs: [{text}]")
    if public and not cidrs:
        cidrs = ["0.0.0.0/0", "::/0"] if ip_family == "ipv6" else ["0.0.0.0/0"]
    if not public and old:
        cidrs = old["publicAccessCidrs"]
    return {"endpointPublicAccess": public, "endpointPrivateAccess": private, "publicAccessCidrs": cidrs}


def service_range(scope: Scope, request: Json, subnets: list[Subnet]) -> Json:
    given, vpc_cidrs = request.get("serviceIpv4Cidr"), network.vpc_cidrs(scope, subnets[0].vpc_id)
    if request.get("ipFamily") == "ipv6":
        if given:
            raise invalid("serviceIpv4Cidr cannot be specified when ipFamily is ipv6")
        if scope.partition == "aws-cn":
            raise invalid("IPv6 clusters are not supported in this region")
        if lacking := [subnet.id for subnet in subnets if not subnet.has_ipv6]:
            raise invalid(f"The subnets {lacking} must have an IPv6 CIDR block when ipFamily is ipv6")
        cidr = IPv6Network(f"fd{secrets.token_hex(1)}:{secrets.token_hex(2)}:{secrets.token_hex(2)}::/108")
        return {"ipFamily": "ipv6", "serviceIpv6Cidr": str(cidr)}
    if given is None:
        given = "172.20.0.0/16" if _overlaps(IPv4Network("10.0.0.0/8"), vpc_cidrs) else "10.100.0.0/16"
    else:
        custom = _cidr(given, "serviceIpv4Cidr")
        if not _within(custom, _PRIVATE) or not 12 <= custom.prefixlen <= 24:
            raise invalid("serviceIpv4Cidr must be an RFC 1918 block between /12 and /24")
        if _overlaps(custom, vpc_cidrs):
            raise invalid("serviceIpv4Cidr must not overlap with the CIDR blocks of the VPC")
    return {"ipFamily": "ipv4", "serviceIpv4Cidr": given}


def remote_networks(scope: Scope, view: Json, request: Json) -> Json | None:
    """An omitted list stays, and two empty ones remove the configuration."""
    config = {
        name: lists for name, lists in ((view.get("remoteNetworkConfig") or {}) | request).items() if lists
    }
    if not config:
        return None
    if "remoteNodeNetworks" not in config:
        raise invalid("remoteNodeNetworks is required when remotePodNetworks is given")
    # Hybrid nodes need access entries and IPv4 (EKS User Guide).
    if (
        view["accessConfig"]["authenticationMode"] == "CONFIG_MAP"
        or view["kubernetesNetworkConfig"]["ipFamily"] != "ipv4"
    ):
        raise invalid("Remote networks need IPv4 and the authentication mode API or API_AND_CONFIG_MAP")
    taken = [
        *network.vpc_cidrs(scope, view["resourcesVpcConfig"]["vpcId"]),
        view["kubernetesNetworkConfig"]["serviceIpv4Cidr"],
    ]
    for member, networks in config.items():
        for text in networks[0].get("cidrs", []):
            cidr = _cidr(text, member)
            if not _within(cidr, (*_PRIVATE, "100.64.0.0/10")) or _overlaps(cidr, taken):
                raise invalid(f"{text} in {member} must be private and overlap no other range of the cluster")
            taken.append(text)
    return config
