//! Which VPC and subnets to use, as far as EC2 must be asked.

use aws_sdk_ec2::types::{RouteTable, Subnet};
use provider_core::{Error, Result};

use crate::aws::{Context, ToAws, list};
use crate::resources::ec2::filter;

/// Zones that cannot hold a control plane.
const UNSUPPORTED_ZONES: [&str; 3] = ["use1-az3", "usw1-az2", "cac1-az3"];

pub async fn default_vpc(cx: &Context) -> Result<String> {
    let vpcs = list!(cx, cx.ec2().describe_vpcs().filters(filter("is-default", "true")))?;
    vpcs.into_iter().find_map(|vpc| vpc.vpc_id).ok_or_else(|| {
        Error::new(format!("the account has no default VPC in {}", cx.region)).advise("Set vpcId or subnetIds")
    })
}

/// The subnets of a VPC in which a control plane can run, in a stable order.
pub async fn usable_subnets(cx: &Context, vpc: &str) -> Result<Vec<String>> {
    let subnets = list!(cx, cx.ec2().describe_subnets().filters(filter("vpc-id", vpc)))?;
    let is_usable = |subnet: &Subnet| {
        // The zone's name is the region's and one letter, except in a Local Zone or a Wavelength Zone.
        let is_regional = subnet.availability_zone().is_some_and(|zone| zone.len() == cx.region.len() + 1);
        let is_supported = !UNSUPPORTED_ZONES.contains(&subnet.availability_zone_id().unwrap_or_default());
        is_regional && is_supported && subnet.outpost_arn.is_none()
    };
    let mut ids: Vec<_> = subnets.into_iter().filter(is_usable).filter_map(|subnet| subnet.subnet_id).collect();
    ids.sort();
    Ok(ids)
}

pub async fn describe_subnets(cx: &Context, ids: &Vec<String>) -> Result<Vec<Subnet>> {
    Ok(list!(cx, cx.ec2().describe_subnets().set_subnet_ids(ids.to_aws()))?)
}

/// Those of `subnets` that have no route to an internet gateway.
pub async fn private_among(cx: &Context, vpc: &str, subnets: &[String]) -> Result<Vec<String>> {
    let tables = list!(cx, cx.ec2().describe_route_tables().filters(filter("vpc-id", vpc)))?;
    Ok(subnets.iter().filter(|subnet| !is_public(&tables, subnet)).cloned().collect())
}

fn is_public(tables: &[RouteTable], subnet: &str) -> bool {
    let own = tables.iter().find(|table| table.associations().iter().any(|link| link.subnet_id() == Some(subnet)));
    let main = || tables.iter().find(|table| table.associations().iter().any(|link| link.main == Some(true)));
    let mut routes = own.or_else(main).into_iter().flat_map(RouteTable::routes);
    routes.any(|route| {
        route.destination_cidr_block.is_some() && route.gateway_id().is_some_and(|id| id.starts_with("igw-"))
    })
}
