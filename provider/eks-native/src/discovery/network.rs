//! The security groups that a cluster and its nodes use, and their rules.

use aws_sdk_ec2::types as sdk;
use provider_core::Result;

use super::walk::Walk;
use crate::aws::{Outcome, list};
use crate::resources::ec2::{SecurityGroup, SecurityGroupRule, filter};

/// How the descriptions begin of the rules that controllers in the cluster add and remove.
const OF_CONTROLLERS: [&str; 2] = ["elbv2.k8s.aws/", "kubernetes.io/rule/"];

impl Walk<'_> {
    pub async fn firewalls(&mut self) {
        if !self.parts.wants::<SecurityGroup>() && !self.parts.wants::<SecurityGroupRule>() {
            return;
        }
        let mut groups = self.security_groups.clone();
        groups.extend(self.group_of_eks().map(str::to_owned));
        for id in groups {
            let outcome = self.firewall(&id).await;
            self.tolerate(&format!("the security group {id} and its rules"), outcome);
        }
    }

    fn group_of_eks(&self) -> Option<&str> {
        self.cluster.resources_vpc_config()?.cluster_security_group_id()
    }

    /// The group that EKS made is left out, but not the rules that others have added to it.
    async fn firewall(&mut self, id: &str) -> Result<()> {
        let cx = self.cx;
        let found = list!(cx, cx.ec2().describe_security_groups().group_ids(id)).unless_gone()?;
        let Some(group) = found.and_then(|mut groups| groups.pop()) else { return Ok(()) };
        let (name, is_of_eks) = (group.group_name().unwrap_or_default(), self.group_of_eks() == Some(id));
        let is_of_a_cluster = group.tags().iter().any(|tag| tag.key() == Some("aws:eks:cluster-name"));
        if !is_of_eks && (name == "default" || is_of_a_cluster || group.owner_id() != Some(self.account)) {
            self.notes.push(format!(
                "the security group {id} ({name}) is left out: its VPC, another cluster or another account owns it"
            ));
            return Ok(());
        }
        let label = if is_of_eks { format!("{} cluster", self.name) } else { name.to_owned() };
        if !is_of_eks {
            self.parts.add::<SecurityGroup>(id, &label, "security-group");
        }
        if self.parts.wants::<SecurityGroupRule>() {
            for rule in list!(cx, cx.ec2().describe_security_group_rules().filters(filter("group-id", id)))? {
                let is_of_a_controller =
                    OF_CONTROLLERS.iter().any(|start| rule.description().unwrap_or_default().starts_with(start));
                if !(is_of_a_controller || (is_of_eks && is_made_with_the_group(&rule))) {
                    let label = format!("{label} {}", traffic(&rule));
                    self.parts.add::<SecurityGroupRule>(rule.security_group_rule_id().unwrap_or_default(), &label, "");
                }
            }
        }
        Ok(())
    }
}

/// A group, a block of addresses or a prefix list.
fn peer(rule: &sdk::SecurityGroupRule) -> &str {
    let group = rule.referenced_group_info().and_then(|peer| peer.group_id());
    match group.or(rule.cidr_ipv4()).or(rule.cidr_ipv6()).or(rule.prefix_list_id()) {
        own if own == rule.group_id() => "self",
        Some("0.0.0.0/0") => "anywhere",
        Some("::/0") => "anywhere ipv6",
        other => other.unwrap_or_default(),
    }
}

/// EKS lets all traffic pass within its group, and out of it.
fn is_made_with_the_group(rule: &sdk::SecurityGroupRule) -> bool {
    let is_open = peer(rule) == "self" || (rule.is_egress == Some(true) && peer(rule).starts_with("anywhere"));
    rule.ip_protocol() == Some("-1") && is_open
}

/// Such as "tcp 443 from 10.0.0.0/16".
fn traffic(rule: &sdk::SecurityGroupRule) -> String {
    let protocol = rule.ip_protocol().filter(|protocol| *protocol != "-1").unwrap_or("all");
    let mut ports = Vec::from_iter([rule.from_port, rule.to_port].into_iter().flatten().filter(|port| *port >= 0));
    ports.dedup();
    let ports: String = ports.iter().map(|port| format!(" {port}")).collect();
    format!("{protocol}{ports} {} {}", if rule.is_egress == Some(true) { "to" } else { "from" }, peer(rule))
}
