//! The role's properties.

use provider_core::{Draft, Format, RuleResult, Shaped};

use crate::aws::Tags;
use crate::formats::{IAM_PATH, PERMISSIONS_POLICY, POLICY_ARN, ROLE_NAME, TRUST_POLICY, first_character_past_latin1};
use crate::resources::eks::addon::permissions::AddonRelease;
use crate::resources::iam::tags;

pub const POLICY_NAME: Format =
    Format::pattern(r"[\w+=,.@-]+", "a name of letters, digits or any of _+=,.@-").at_most(128);

const PATH: Format = Format::read_by(|path| match IAM_PATH.read(path)? {
    path if path.starts_with("/aws-service-role/") => {
        Err("a path outside /aws-service-role/, which IAM keeps for the roles that services make".into())
    }
    path => Ok(path),
});

const DESCRIPTION: Format = Format::read_by(|text| {
    let is_taken = |c| matches!(c, '\t' | '\n' | '\r' | ' '..='~' | '\u{a1}'..='\u{ff}');
    match text.chars().position(|c| !is_taken(c)) {
        Some(index) => {
            Err(format!("Latin-1 text, which is all that IAM takes, and character {} is not that", index + 1))
        }
        None => Ok(text.to_owned()),
    }
})
.at_most(1000);

/// The most characters in a policy's text.
pub const POLICY_LENGTH: usize = 131_072;

/// The most characters, other than blanks, in all of a role's inline policies. It cannot be raised.
pub const INLINE_SIZE: usize = 10_240;

/// An IAM role, for a cluster, its nodes or a workload.
#[derive(Shaped, Default)]
pub struct Role {
    /// The role's name, which is unique in the account whatever its case.
    #[property(auto_name = 64, identity_in_any_case, format = ROLE_NAME)]
    pub name: String,
    /// The beginning of a generated name.
    #[property(provider_option, format = ROLE_NAME.at_most(56))]
    pub name_prefix: Option<String>,
    /// The path under which the role is filed. It is part of the ARN.
    #[property(default = "/", replace, format = PATH)]
    pub path: String,
    /// Who may assume the role: a trust policy as JSON, as YAML or as an object.
    #[property(format = TRUST_POLICY.at_most(POLICY_LENGTH))]
    pub assume_role_policy: String,
    /// What the role is for.
    #[property(format = DESCRIPTION)]
    pub description: Option<String>,
    /// The longest that a session may last, in seconds.
    #[property(default = 3600, range(3600, 43_200))]
    pub max_session_duration: i32,
    /// The ARN of a managed policy that caps what the role can be allowed.
    #[property(format = POLICY_ARN)]
    pub permissions_boundary: Option<String>,
    /// The ARNs of managed policies to attach.
    #[property(shared, format = POLICY_ARN)]
    pub managed_policy_arns: Vec<String>,
    /// Finds the policies that EKS recommends for an add-on where `managedPolicyArns` is empty, and holds them.
    #[property(provider_option, presence_matters)]
    pub addon_policies: Option<AddonRelease>,
    /// Policies that belong to this role alone.
    #[property(shared_by = name)]
    pub inline_policies: Vec<InlinePolicy>,
    /// Whether deleting the role may also take it out of instance profiles and remove policies that others added.
    /// Otherwise any of those stops the deletion.
    #[property(provider_option, default = false)]
    pub force_detach_policies: bool,
    /// The role's tags.
    #[property(keys = tags::KEY, format = tags::VALUE, max_items = 50)]
    pub tags: Tags,

    /// The role's ARN.
    #[property(output)]
    pub arn: String,
    /// The ID that tells this role from an earlier or later one of the same name.
    #[property(unique_id)]
    pub unique_id: String,
    /// When the role was created.
    #[property(output)]
    pub create_date: String,
    /// The same as `tags`, which includes the provider's default tags.
    #[property(mirrors = tags)]
    pub tags_all: Tags,
}

/// A policy that belongs to one role.
#[derive(Shaped, PartialEq)]
#[shape(rule = |inline| is_latin1(&inline.policy()))]
pub struct InlinePolicy {
    /// The policy's name within the role.
    #[property(format = POLICY_NAME)]
    pub name: String,
    /// What the policy allows or denies, as JSON, as YAML or as an object.
    #[property(format = PERMISSIONS_POLICY.at_most(POLICY_LENGTH))]
    pub policy: String,
}

/// It is a rule and not part of the format, since only a rule can tell whether it may quote.
pub fn is_latin1(policy: &Draft<String>) -> RuleResult {
    let Some((character, place)) = first_character_past_latin1(&policy.get()?) else { return Ok(()) };
    let found = match policy.is_secret() {
        true => "this secret has another".to_owned(),
        false => format!("{place} has {character:?} (U+{:04X})", u32::from(character)),
    };
    policy.fail(format!("IAM takes only characters up to U+00FF in a policy, and {found}. Write it without that one"))
}
