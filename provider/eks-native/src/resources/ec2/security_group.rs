//! `ec2:SecurityGroup`.

use aws_sdk_ec2::types as sdk;
use provider_core::{Format, Resource, Result, Shaped, Timeouts, Update};

use super::security_group_rule::{self as rule, DESCRIPTION};
use super::{arn, filter, tags};
use crate::aws::{Aws, Context, Outcome, TAG_KEY, TAG_VALUE, Tags, call, list, present};
use crate::formats::VPC_ID;

const NAME: Format = Format::read_by(|name| match DESCRIPTION.read(name)? {
    name if name.to_lowercase().starts_with("sg-") => Err("a name that does not begin with sg-".into()),
    name => Ok(name),
});

/// The tag that the VPC CNI puts on each network interface that it makes for a node.
const MADE_BY_CNI: &str = "node.k8s.amazonaws.com/instance_id";

/// A security group. It starts with no rules at all, not even for outbound traffic.
///
/// Declare each rule as a `SecurityGroupRule`. The group leaves alone every rule that is added to it.
#[derive(Shaped, Default)]
pub struct SecurityGroup {
    /// The group's name, which is unique in its VPC whatever its case.
    #[property(auto_name = 255, identity_in_any_case, format = NAME)]
    name: String,
    /// The beginning of a generated name.
    #[property(option, format = NAME.at_most(247))]
    name_prefix: Option<String>,
    /// What the group is for. EC2 cannot change it.
    #[property(default = "Managed by Pulumi", replace, format = DESCRIPTION)]
    description: String,
    /// The VPC. A new group goes into the default VPC without it.
    #[property(on_omit = "To move the group, name the other VPC", filled, identity, format = VPC_ID)]
    vpc_id: Option<String>,
    /// Whether deleting the group first revokes its rules, and those of other groups that name it. Otherwise any of
    /// the latter holds up the deletion.
    #[property(option, default = false)]
    revoke_rules_on_delete: bool,
    /// The group's tags.
    #[property(keys = TAG_KEY, format = TAG_VALUE, max_items = 50)]
    tags: Tags,

    /// The group's ARN.
    #[property(output)]
    arn: String,
    /// The account that owns the group.
    #[property(output)]
    owner_id: String,
    /// The same as `tags`, which includes the provider's default tags.
    #[property(mirrors = "tags")]
    tags_all: Tags,
}

impl Resource for SecurityGroup {
    type Client = Aws;
    const TOKEN: &'static str = "ec2:SecurityGroup";
    const ID_FORM: &'static str = "sg-ID";
    const TIMEOUTS: Timeouts = Timeouts::minutes(10, 10, 20);

    async fn create(cx: &Context, wanted: &Self) -> Result<String> {
        let request = (cx.ec2().create_security_group())
            .group_name(&wanted.name)
            .description(&wanted.description)
            .set_vpc_id(wanted.vpc_id.clone())
            .set_tag_specifications(tags::at_creation(sdk::ResourceType::SecurityGroup, &wanted.tags));
        match call!(cx, request).unless("InvalidGroup.Duplicate", "")? {
            Some(reply) => present(reply.group_id, "the security group's ID"),
            None => Err(cx.collision(&format!("the security group {}", wanted.name), &namesake(cx, wanted).await?)),
        }
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        let found = list!(cx, cx.ec2().describe_security_groups().group_ids(id)).unless_gone()?;
        let Some(group) = found.into_iter().flatten().next() else { return Ok(None) };
        Ok(Some(Self {
            tags: tags::from_aws(cx, group.tags()),
            name: present(group.group_name, "the security group's name")?,
            description: group.description.unwrap_or_default(),
            vpc_id: group.vpc_id,
            arn: group.security_group_arn.unwrap_or(arn(cx, "security-group", id).await?),
            owner_id: group.owner_id.unwrap_or_default(),
            ..Self::default()
        }))
    }

    async fn update(cx: &Context, id: &str, Update { live, target, .. }: Update<'_, Self>) -> Result<()> {
        Ok(tags::update(cx, id, &live.tags, &target.tags).await?)
    }

    /// A group is born letting everything out. That is revoked here, which runs only until the creation has succeeded,
    /// because from then on such a rule is someone's own.
    async fn await_ready(cx: &Context, id: &str, _: &Self) -> Result<()> {
        let everything = || sdk::IpPermission::builder().ip_protocol("-1");
        for permission in [
            everything().ip_ranges(sdk::IpRange::builder().cidr_ip("0.0.0.0/0").build()),
            everything().ipv6_ranges(sdk::Ipv6Range::builder().cidr_ipv6("::/0").build()),
        ] {
            let request = cx.ec2().revoke_security_group_egress().group_id(id).ip_permissions(permission.build());
            call!(cx, request).unless("InvalidPermission.NotFound", "")?;
        }
        Ok(())
    }

    async fn delete(cx: &Context, id: &str, state: &Self) -> Result<()> {
        if Self::read(cx, id).await?.is_none() {
            return Ok(());
        }
        if state.revoke_rules_on_delete {
            for found in [rule::all_of(cx, id).await?, rules_that_name(cx, id).await?].concat() {
                rule::revoke(cx, &found).await?;
            }
        }
        // EC2 does not say what holds a group, so it is asked before each try.
        let mut wait = cx.wait_for(format!("whatever uses the security group {id} to let go"));
        loop {
            let mut holders = interfaces_that_stay(cx, id).await?;
            holders.extend(rules_that_name(cx, id).await?.iter().map(|rule| {
                let (rule, group) = (rule.security_group_rule_id(), rule.group_id());
                let (rule, group) = (rule.unwrap_or_default(), group.unwrap_or_default());
                format!("the rule {rule} of {group} (revokeRulesOnDelete would revoke it)")
            }));
            if holders.is_empty() {
                break;
            }
            wait.pause(holders.join(", ")).await?;
        }
        call!(cx, cx.ec2().delete_security_group().group_id(id)).unless_gone()?;
        Ok(())
    }
}

/// The ID of the group that has the wanted name. EC2's filter on names minds their case, and its uniqueness does not.
async fn namesake(cx: &Context, wanted: &SecurityGroup) -> Result<String> {
    let vpc = match &wanted.vpc_id {
        Some(vpc) => vpc.clone(),
        None => {
            let defaults = list!(cx, cx.ec2().describe_vpcs().filters(filter("is-default", "true")))?;
            present(defaults.into_iter().find_map(|vpc| vpc.vpc_id), "the default VPC")?
        }
    };
    let groups = list!(cx, cx.ec2().describe_security_groups().filters(filter("vpc-id", &vpc)))?;
    let has_name =
        |group: &sdk::SecurityGroup| group.group_name().is_some_and(|n| n.eq_ignore_ascii_case(&wanted.name));
    present(groups.into_iter().find(has_name).and_then(|group| group.group_id), "the group that it says has this name")
}

/// The rules of other groups that have this one as their peer.
async fn rules_that_name(cx: &Context, id: &str) -> Result<Vec<sdk::SecurityGroupRule>> {
    let mut groups = std::collections::BTreeSet::new();
    for direction in ["ip-permission.group-id", "egress.ip-permission.group-id"] {
        let found = list!(cx, cx.ec2().describe_security_groups().filters(filter(direction, id)))?;
        groups.extend(found.into_iter().filter_map(|group| group.group_id).filter(|other| other != id));
    }
    let mut rules = Vec::new();
    for group in groups {
        rules.extend(rule::all_of(cx, &group).await?);
    }
    rules.retain(|rule| rule.referenced_group_info().and_then(|peer| peer.group_id()) == Some(id));
    Ok(rules)
}

/// Describes the network interfaces in the group, after deleting those that the VPC CNI left behind when their node
/// went. Nothing else ever deletes them.
async fn interfaces_that_stay(cx: &Context, id: &str) -> Result<Vec<String>> {
    let mut staying = Vec::new();
    for interface in list!(cx, cx.ec2().describe_network_interfaces().filters(filter("group-id", id)))? {
        let name = interface.network_interface_id().unwrap_or_default();
        let is_detached = interface.status == Some(sdk::NetworkInterfaceStatus::Available);
        if is_detached && interface.tag_set().iter().any(|tag| tag.key() == Some(MADE_BY_CNI)) {
            let request = cx.ec2().delete_network_interface().network_interface_id(name);
            call!(cx, request).unless("InvalidNetworkInterfaceID.NotFound", "")?;
        } else {
            let user = interface.attachment().and_then(|attachment| attachment.instance_id());
            let user = user.or(interface.description()).filter(|text| !text.is_empty()).unwrap_or("no description");
            staying.push(format!("the network interface {name} ({user})"));
        }
    }
    Ok(staying)
}
