//! The one table of errors that pass by themselves. The SDK retries throttling, server errors and broken connections
//! up to `maxRetries` times, and none of these.
//!
//! A real mistake often gives the same text as a passing state, so each wait is bounded and ends with AWS's words.

use std::time::Duration;

use super::AwsError;
use super::attempts::is_read;
use super::error::Failure;

/// What an error may be waiting for, and for how long.
#[derive(Clone, Copy)]
pub struct Patience {
    pub awaited: &'static str,
    pub limit: Duration,
}

const IAM: Patience = Patience { awaited: "a change in IAM to spread", limit: Duration::from_mins(2) };
const TURN: Patience = Patience { awaited: "another operation to end", limit: Duration::MAX };
const RELEASE: Patience = Patience { awaited: "whatever uses it to let go", limit: Duration::from_mins(15) };
const RENEWAL: Patience = Patience { awaited: "the credentials to be renewed", limit: Duration::from_secs(5) };
const OUTAGE: Patience = Patience { awaited: "AWS to answer again", limit: Duration::MAX };

const BAD_PARAMETER: &str = "InvalidParameterException";
const ANY: &[&str] = &[];

/// The operations, the code, the fragments that the message must all contain, and the patience.
const TABLE: &[(&[&str], &str, &[&str], Patience)] = &[
    // Every service, in its own words.
    (ANY, "ExpiredToken", &[], RENEWAL),
    (ANY, "ExpiredTokenException", &[], RENEWAL),
    (ANY, "RequestExpired", &[], RENEWAL),
    // EKS.
    (ANY, "ResourceInUseException", &["in progress"], TURN),
    (&["CreateCluster", "UpdateClusterConfig"], BAD_PARAMETER, &["role", "does not exist"], IAM),
    (&["CreateCluster"], BAD_PARAMETER, &["Error in role params"], IAM),
    (&["CreateCluster"], BAD_PARAMETER, &["trusted entity is not correct"], IAM),
    (&["CreateCluster"], BAD_PARAMETER, &["Amazon EKS Managed Policies"], IAM),
    (&["CreateCluster"], BAD_PARAMETER, &["IAM role's policy must include"], IAM),
    (&["CreateCluster", "AssociateEncryptionConfig"], BAD_PARAMETER, &["Access denied to KMS key"], IAM),
    (&["CreateNodegroup"], BAD_PARAMETER, &["Following required service principals"], IAM),
    (&["CreateNodegroup"], BAD_PARAMETER, &["unable to assume the service-linked role"], IAM),
    (&["CreateAddon", "UpdateAddon"], BAD_PARAMETER, &["role", "does not exist"], IAM),
    (&["CreateFargateProfile"], BAD_PARAMETER, &["Misconfigured PodExecutionRole Trust Policy"], IAM),
    (
        &["CreateFargateProfile", "DeleteFargateProfile"],
        "ResourceInUseException",
        &["currently has Fargate profile"],
        TURN,
    ),
    (&["CreateAccessEntry"], BAD_PARAMETER, &["invalid principal"], IAM),
    (
        &["CreatePodIdentityAssociation", "UpdatePodIdentityAssociation"],
        BAD_PARAMETER,
        &["role", "does not exist"],
        IAM,
    ),
    (&["CreateCapability", "UpdateCapability"], BAD_PARAMETER, &["trust policy"], IAM),
    // EC2 and Auto Scaling.
    (&["DeleteSecurityGroup"], "DependencyViolation", &[], RELEASE),
    (&["DeleteSecurityGroup"], "InvalidGroup.InUse", &[], RELEASE),
    (&["DeletePlacementGroup"], "InvalidPlacementGroup.InUse", &[], RELEASE),
    (
        &["CreateAutoScalingGroup", "UpdateAutoScalingGroup", "StartInstanceRefresh"],
        "ValidationError",
        &["Invalid IAM Instance Profile"],
        IAM,
    ),
    (&["CreateAutoScalingGroup", "PutLifecycleHook"], "ValidationError", &["Unable to publish test message"], IAM),
    (&["DeleteAutoScalingGroup"], "ResourceInUse", &[], RELEASE),
    (&["DeleteAutoScalingGroup"], "ScalingActivityInProgress", &[], TURN),
    // IAM.
    (ANY, "ConcurrentModification", &[], IAM),
    (&["CreateRole", "UpdateAssumeRolePolicy"], "MalformedPolicyDocument", &["Invalid principal in policy"], IAM),
    (&["AddRoleToInstanceProfile"], "NoSuchEntity", &["The role with name"], IAM),
    (&["AddRoleToInstanceProfile"], "InvalidParameterValue", &["Invalid IAM Instance Profile name"], IAM),
    (&["DeleteRole", "DeleteInstanceProfile"], "DeleteConflict", &[], IAM),
];

/// An operation that is under way outlasts any outage of its reads, up to its own time-out.
pub fn patience_for(error: &AwsError, is_under_way: bool) -> Option<Patience> {
    let AwsError::Failed { operation, kind, .. } = error else { return None };
    if *kind == Failure::Outage && is_read(operation) && is_under_way {
        return Some(OUTAGE);
    }
    let row = TABLE.iter().find(|(operations, code, fragments, _)| {
        (operations.is_empty() || operations.contains(operation))
            && error.is(code, "")
            && fragments.iter().all(|fragment| error.is(code, fragment))
    });
    row.map(|(.., patience)| *patience)
}
