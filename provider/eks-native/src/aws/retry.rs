//! The one table of errors that pass by themselves. The SDK retries throttling, server errors and broken connections,
//! and none of these.
//!
//! A real mistake often gives the same text as a passing state, so each wait is bounded and ends with AWS's words.

use std::time::Duration;

use super::AwsError;

/// What an error may be waiting for, and for how long.
#[derive(Clone, Copy)]
pub struct Patience {
    pub awaited: &'static str,
    pub limit: Duration,
}

const IAM: Patience = Patience { awaited: "a change in IAM to spread", limit: Duration::from_mins(2) };
const TURN: Patience = Patience { awaited: "another operation to end", limit: Duration::MAX };
const RELEASE: Patience = Patience { awaited: "whatever uses it to let go", limit: Duration::from_mins(15) };

const BAD_PARAMETER: &str = "InvalidParameterException";
const ANY: &[&str] = &[];

/// The operations, the code, the fragments that the message must all contain, and the patience.
const TABLE: &[(&[&str], &str, &[&str], Patience)] = &[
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
    (&["StartInstanceRefresh"], "InstanceRefreshInProgress", &[], TURN),
    // IAM.
    (ANY, "ConcurrentModification", &[], IAM),
    (&["CreateRole", "UpdateAssumeRolePolicy"], "MalformedPolicyDocument", &["Invalid principal in policy"], IAM),
    (&["AddRoleToInstanceProfile"], "NoSuchEntity", &["The role with name"], IAM),
    (&["AddRoleToInstanceProfile"], "InvalidParameterValue", &["Invalid IAM Instance Profile name"], IAM),
    (&["DeleteRole", "DeleteInstanceProfile"], "DeleteConflict", &[], IAM),
];

pub fn patience_for(error: &AwsError) -> Option<Patience> {
    let AwsError::Failed { operation, .. } = error else { return None };
    let row = TABLE.iter().find(|(operations, code, fragments, _)| {
        (operations.is_empty() || operations.contains(operation))
            && error.is(code, "")
            && fragments.iter().all(|fragment| error.is(code, fragment))
    });
    row.map(|(.., patience)| *patience)
}
