//! From a cluster to what is in it, and on to the templates, profiles and roles that those use.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_eks::types as sdk;
use provider_core::Result;

use super::parts::Parts;
use crate::aws::{Arn, Aws, Context, list};
use crate::resources::{autoscaling, ec2, eks, iam};
use crate::survey::{self, Template};

pub const STACK_TAG: &str = "aws:cloudformation:stack-name";

pub struct Walk<'a> {
    pub cx: &'a Context,
    pub cluster: &'a sdk::Cluster,
    pub name: &'a str,
    pub account: &'a str,
    partition: &'a str,
    pub excluded: &'a BTreeSet<&'static str>,
    pub parts: Parts<'a>,
    /// What the user should know.
    pub notes: Vec<String>,
    /// What could not be read, and why.
    pub unread: Vec<String>,
    /// The CloudFormation stacks that have made parts.
    pub stacks: BTreeSet<String>,
    /// The roles for which EKS makes an access entry by itself.
    pub admitted_by_eks: BTreeSet<String>,
    /// The IDs of the security groups in use.
    pub security_groups: BTreeSet<String>,
    /// The names of the instance profiles in use.
    pub profiles: BTreeSet<String>,
    /// The versions in use of launch templates, each with a group that uses it.
    templates: BTreeMap<Template, String>,
}

impl<'a> Walk<'a> {
    pub async fn new(cx: &'a Context, cluster: &'a sdk::Cluster, excluded: &'a BTreeSet<&'static str>) -> Result<Self> {
        let (name, caller) = (cluster.name().unwrap_or_default(), Aws::caller(cx).await?);
        let (account, partition) = (&caller.account, &caller.partition);
        let (notes, unread, stacks, admitted_by_eks, security_groups, profiles, templates) = Default::default();
        let parts = Parts::new(excluded);
        Ok(Self {
            cx,
            cluster,
            name,
            account,
            partition,
            excluded,
            parts,
            notes,
            unread,
            stacks,
            admitted_by_eks,
            security_groups,
            profiles,
            templates,
        })
    }

    /// Notes a failure to read `what`, so that the rest can go on.
    pub fn tolerate<T>(&mut self, what: &str, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.unread.push(format!("{what} could not be read: {error}"))).ok()
    }

    /// Those of a `kind` of object that could be read.
    pub fn readable<T>(&mut self, kind: &str, all: Result<Vec<Result<T>>>) -> Vec<T> {
        let all = self.tolerate(&format!("the {kind}"), all).unwrap_or_default();
        all.into_iter().filter_map(|one| self.tolerate(&format!("one of the {kind}"), one)).collect()
    }

    /// All but access entries and security groups.
    pub async fn infrastructure(&mut self) {
        self.control_plane();
        self.node_groups().await;
        self.self_managed_groups().await;
        self.addons().await;
        self.fargate_profiles().await;
        self.pod_identities().await;
        self.identity_providers().await;
        self.capabilities().await;
        for (template, group) in std::mem::take(&mut self.templates) {
            let outcome = self.template(&template, &group).await;
            self.tolerate(&format!("what {group} launches"), outcome);
        }
    }

    /// Adds an object whose ID is the cluster's name, `separator` and its own `key`.
    fn add_inside<R: provider_core::Resource>(&mut self, separator: char, key: Option<&str>, kind: &str) {
        let (cluster, key) = (self.name, key.unwrap_or_default());
        self.parts.add::<R>(format!("{cluster}{separator}{key}"), &format!("{cluster} {key}"), kind);
    }

    /// Adds a role, unless it is another account's or one that AWS manages.
    pub fn role(&mut self, arn: Option<&str>) {
        let is_own = |arn: &Arn| arn.account == self.account && !arn.resource.starts_with("role/aws-service-role/");
        if let Some(arn) = arn.and_then(Arn::parse).filter(is_own) {
            self.parts.add::<iam::Role>(arn.name(), arn.name(), "role");
        }
    }

    fn role_with_entry(&mut self, arn: Option<&str>) {
        self.role(arn);
        self.admitted_by_eks.extend(arn.map(str::to_owned));
    }

    fn control_plane(&mut self) {
        let Self { cluster, name, account, partition, .. } = *self;
        self.parts.add::<eks::Cluster>(name, name, "cluster");
        self.role(cluster.role_arn());
        self.role_with_entry(cluster.compute_config().and_then(|compute| compute.node_role_arn()));
        self.security_groups
            .extend(cluster.resources_vpc_config().iter().flat_map(|vpc| vpc.security_group_ids()).cloned());
        self.stacks.extend(cluster.tags().and_then(|tags| tags.get(STACK_TAG)).cloned());
        for key in cluster.encryption_config().iter().filter_map(|config| config.provider()?.key_arn()) {
            self.notes
                .push(format!("the cluster's key, {key}, stays with whatever made it. Deleting it ruins the cluster"));
        }
        // One that turns out not to exist is dropped with all else that is gone.
        if let Some(issuer) = cluster.identity().and_then(|identity| identity.oidc()?.issuer()) {
            let url = issuer.trim_start_matches("https://");
            let arn = format!("arn:{partition}:iam::{account}:oidc-provider/{url}");
            self.parts.add::<iam::OpenIdConnectProvider>(arn, name, "oidc-provider");
        }
    }

    async fn node_groups(&mut self) {
        for group in self.readable("node groups", survey::node_groups(self.cx, self.name).await) {
            self.add_inside::<eks::NodeGroup>(':', group.nodegroup_name(), "node-group");
            self.role_with_entry(group.node_role());
            self.stacks.extend(group.tags().and_then(|tags| tags.get(STACK_TAG)).cloned());
            if let Some(sdk::LaunchTemplateSpecification { id, name, version, .. }) = group.launch_template {
                self.templates.insert(Template { id, name, version }, group.nodegroup_name.unwrap_or_default());
            }
        }
    }

    async fn self_managed_groups(&mut self) {
        let groups = survey::self_managed_groups(self.cx, self.name).await;
        for group in self.tolerate("the Auto Scaling groups", groups).unwrap_or_default() {
            let name = group.auto_scaling_group_name().unwrap_or_default();
            if group.launch_configuration_name.is_some() {
                self.notes.push(format!(
                    "the Auto Scaling group {name} is left out. Move it from its launch configuration to a template"
                ));
                continue;
            }
            self.parts.add::<autoscaling::Group>(name, name, "autoscaling-group");
            self.stacks.extend(
                group.tags().iter().filter(|tag| tag.key() == Some(STACK_TAG)).filter_map(|tag| tag.value.clone()),
            );
            self.templates.extend(Template::all_of(&group).into_iter().map(|template| (template, name.to_owned())));
        }
    }

    /// A template is imported as its latest version, so what that uses counts as well.
    async fn template(&mut self, used: &Template, group: &str) -> Result<()> {
        let latest = Template { version: Some("$Latest".into()), ..used.clone() };
        let (Some(used), Some(latest)) = (used.describe(self.cx).await?, latest.describe(self.cx).await?) else {
            self.notes.push(format!("the launch template of {group} no longer exists, or its version does not"));
            return Ok(());
        };
        let name = latest.launch_template_name().unwrap_or_default();
        self.parts.add::<ec2::LaunchTemplate>(latest.launch_template_id().unwrap_or_default(), name, "launch-template");
        if let (Some(used), Some(latest)) = (used.version_number, latest.version_number)
            && used != latest
            && self.parts.wants::<ec2::LaunchTemplate>()
        {
            self.notes.push(format!(
                "{group} runs version {used} of the launch template {name}, and the program will describe version \
                 {latest}. Giving the group the template's latestVersion will replace its nodes"
            ));
        }
        let all = Vec::from_iter([used, latest].into_iter().filter_map(|version| version.launch_template_data));
        for data in &all {
            let of_interfaces = data.network_interfaces().iter().flat_map(|interface| interface.groups());
            self.security_groups.extend(data.security_group_ids().iter().chain(of_interfaces).cloned());
        }
        for profile in BTreeSet::from_iter(all.iter().filter_map(survey::profile_name)) {
            self.parts.add::<iam::InstanceProfile>(profile, profile, "instance-profile");
            self.profiles.insert(profile.to_owned());
            if self.parts.wants::<iam::Role>() {
                let role = survey::role_in(self.cx, profile).await?;
                self.role(role.as_deref());
            }
        }
        Ok(())
    }

    async fn addons(&mut self) {
        for addon in self.readable("add-ons", survey::addons(self.cx, self.name).await) {
            self.add_inside::<eks::Addon>(':', addon.addon_name(), "addon");
            self.role(addon.service_account_role_arn());
        }
    }

    async fn fargate_profiles(&mut self) {
        for profile in self.readable("Fargate profiles", survey::fargate_profiles(self.cx, self.name).await) {
            self.add_inside::<eks::FargateProfile>(':', profile.fargate_profile_name(), "fargate-profile");
            self.role_with_entry(profile.pod_execution_role_arn());
        }
    }

    /// One that an add-on owns is a property of that add-on.
    async fn pod_identities(&mut self) {
        let Self { cx, name, .. } = *self;
        for found in self.readable("Pod Identity associations", survey::pod_identities(cx, name).await) {
            if found.owner_arn.is_none() {
                let [key, namespace, account] =
                    [found.association_id(), found.namespace(), found.service_account()].map(Option::unwrap_or_default);
                let label = format!("{name} {namespace} {account}");
                self.parts.add::<eks::PodIdentityAssociation>(format!("{name},{key}"), &label, "pod-identity");
            }
            self.role(found.role_arn());
            self.role(found.target_role_arn());
        }
    }

    async fn identity_providers(&mut self) {
        let listed = list!(self.cx, self.cx.eks().list_identity_provider_configs().cluster_name(self.name));
        for config in self.tolerate("the identity providers", listed.map_err(Into::into)).unwrap_or_default() {
            self.add_inside::<eks::IdentityProviderConfig>(':', Some(config.name()), "identity-provider");
        }
    }

    async fn capabilities(&mut self) {
        for found in self.readable("capabilities", survey::capabilities(self.cx, self.name).await) {
            self.add_inside::<eks::Capability>(',', found.capability_name(), "capability");
            self.role_with_entry(found.role_arn());
        }
    }
}
