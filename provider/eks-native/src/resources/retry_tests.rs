//! The retry rules that resources declare, held to errors that others have seen.
//!
//! terraform-provider-aws has run against real AWS for years. These are the errors that it waits out in the calls that
//! this provider makes too. So does this one, unless the item says otherwise.
//!
//! - CreateCluster: "does not exist", "Error in role params", "trusted entity is not correct", "Amazon EKS Managed
//!   Policies", "IAM role's policy must include". Here: the same, and "Access denied to KMS key".
//! - DeleteCluster: an update "in progress". Here: the same, for every write to EKS.
//! - DescribeUpdate: not found. Here: the same, for 2 minutes.
//! - CreateNodegroup: nothing. Here: a busy cluster, and a role whose trust policy has not spread.
//! - CreateAddon: "does not exist", "CREATE_FAILED". Here: the same, and a new role in UpdateAddon.
//! - CreateFargateProfile: "Misconfigured PodExecutionRole Trust Policy". It takes a cluster's profiles in turn. Here:
//!   the same, and a profile that someone else is making or deleting.
//! - CreateAccessEntry: "invalid principal".
//! - AssociateAccessPolicy: "principalArn could not be found". Here: the same, if this run made the entry. Otherwise
//!   the entry is missing, and the error says so.
//! - CreatePodIdentityAssociation, UpdatePodIdentityAssociation: A role that "does not exist". Here: the same, and a
//!   trust policy that has not spread.
//! - CreateCapability, UpdateCapability: nothing. Here: a trust policy that has not spread.
//! - CreateRole, UpdateAssumeRolePolicy: "Invalid principal in policy".
//! - GetRole: A unique ID in place of a new role's ARN.
//! - AttachRolePolicy, DetachRolePolicy: ConcurrentModification. Here: the same, for every call.
//! - AddRoleToInstanceProfile: "The role with name", "Invalid IAM Instance Profile name".
//! - DeleteRole: DeleteConflict. Here: the same, and for DeleteInstanceProfile.
//! - The read after a create: not found. Here: the same, for 2 minutes and for every resource.
//! - CreateTags, of a new object: any code with `.NotFound`. Here: give tags in the create itself. Any call waits for
//!   what this run has made.
//! - DeleteSecurityGroup: DependencyViolation, InvalidGroup.InUse. Here: the same, for 15 minutes, after naming what
//!   holds it.
//! - The read after DeleteSecurityGroup or DeletePlacementGroup: the object still showing. Here: do not look, since
//!   nothing that follows depends on it.
//! - CreateAutoScalingGroup, a launch: "Invalid IAM Instance Profile". Here: the same, and for an update and an
//!   instance refresh.
//! - PutLifecycleHook: "Unable to publish test message". Here: the same, for 5 minutes.
//! - StartInstanceRefresh: InstanceRefreshInProgress, by cancelling the other. Here: wait for the other to end.
//! - SetInstanceProtection: it passes over "not part of Auto Scaling group".
//! - DeleteAutoScalingGroup, DeleteWarmPool: ResourceInUse, ScalingActivityInProgress.
//! - CreateKey, PutKeyPolicy: A malformed policy. Here: only one with "invalid principals". CreateKey is sent again
//!   only if it was throttled, since it would make a second key.
//! - CreateQueue: QueueDeletedRecently. Here: the same, and a policy with a new principal.
//! - PutRule: A role that "cannot be assumed".
//! - Any call to EC2: six errors of VPNs and of capacity for instances. Here: make none of the calls that give them.

use std::collections::BTreeSet;

use crate::aws::api::{self, ErrorPattern};
use crate::aws::{AwsError, Failure};

fn patterns() -> impl Iterator<Item = ErrorPattern> {
    crate::provider();
    api::declared().flat_map(|(_, api)| api.retries).map(|(pattern, _)| *pattern)
}

/// Errors as public reports and terraform-provider-aws quote them: operations, code and message.
const PASSING: &str = "
GetRole | ExpiredToken | The security token included in the request is expired
DescribeCluster | ExpiredTokenException | The security token included in the request is expired
DescribeSubnets | RequestExpired | Request has expired.
DeleteCluster | ResourceInUseException | Cannot delete because cluster a currently has an update in progress
UpdateNodegroupConfig | ResourceInUseException | Nodegroup cannot be updated as it is currently not in Active State
CreateNodegroup | InvalidRequestException | Cluster 'a' is not in ACTIVE status
CreateFargateProfile DeleteFargateProfile | ResourceInUseException | Cluster a currently has Fargate profile b in status CREATING
CreateCluster UpdateClusterConfig | InvalidParameterException | roleArn, arn:aws:iam::123456789012:role/a, does not exist
CreateCluster | InvalidParameterException | Error in role params
CreateCluster | InvalidParameterException | Role could not be assumed because the trusted entity is not correct
CreateCluster | InvalidParameterException | The provided role doesn't have the Amazon EKS Managed Policies associated with it
CreateCluster | InvalidParameterException | IAM role's policy must include the `ec2:DescribeSubnets` action
CreateCluster AssociateEncryptionConfig | InvalidParameterException | Access denied to KMS key a due to explicit deny policy or revoked grant
CreateNodegroup | InvalidParameterException | Following required service principals [ec2.amazonaws.com] were not found in the trust relationships
CreateFargateProfile | InvalidParameterException | Misconfigured PodExecutionRole Trust Policy; Please add the eks-fargate-pods.amazonaws.com Service Principal
CreateAccessEntry | InvalidParameterException | The specified principalArn is invalid: invalid principal.
CreatePodIdentityAssociation UpdatePodIdentityAssociation CreateAddon UpdateAddon | InvalidParameterException | Role provided in the request does not exist.
CreatePodIdentityAssociation UpdatePodIdentityAssociation CreateAddon UpdateAddon | InvalidParameterException | Trust policy of the role provided is invalid.
CreateCapability UpdateCapability | InvalidParameterException | The trust policy for the provided role is invalid
CreateCluster CreateAddon | InvalidParameterException | The subnet ID 'subnet-1' does not exist
CreateAddon | InvalidParameterException | CREATE_FAILED
DeleteSecurityGroup | DependencyViolation | resource sg-1 has a dependent object
DeleteSecurityGroup | InvalidGroup.InUse | Group a is used by groups: b
DeletePlacementGroup | InvalidPlacementGroup.InUse | The placement group 'a' is in use and may not be deleted.
CreateAutoScalingGroup UpdateAutoScalingGroup StartInstanceRefresh | ValidationError | Value (a) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name
CreateAutoScalingGroup PutLifecycleHook | ValidationError | Unable to publish test message to notification target a using IAM role b
DeleteAutoScalingGroup DeleteWarmPool | ResourceInUse | You cannot delete an AutoScalingGroup while there are instances
DeleteWarmPool | ScalingActivityInProgress | There are scaling activities in progress
AttachRolePolicy | ConcurrentModification | The previous operation is still ongoing
CreateRole UpdateAssumeRolePolicy | MalformedPolicyDocument | Invalid principal in policy: AWS
AddRoleToInstanceProfile | NoSuchEntity | The role with name a cannot be found.
AddRoleToInstanceProfile | InvalidParameterValue | Invalid IAM Instance Profile name
DeleteRole DeleteInstanceProfile DeletePolicy | DeleteConflict | Cannot delete entity, must detach all policies first.
CreateKey PutKeyPolicy | MalformedPolicyDocumentException | Policy contains a statement with one or more invalid principals.
CreateQueue | AWS.SimpleQueueService.QueueDeletedRecently | You must wait 60 seconds after deleting a queue before you can create another with the same name.
CreateQueue SetQueueAttributes | InvalidAttributeValue | Invalid value for the parameter Policy.
DeleteLogGroup | OperationAbortedException | A conflicting operation is currently in progress against this resource. Please try again.
PutRule | ValidationException | Provided role 'a' cannot be assumed by principal 'events.amazonaws.com'.
PutTargets | ConcurrentModificationException | There is concurrent modification on a rule, target, archive, or replay.
";

const FINAL: &str = "
CreateCluster | ResourceInUseException | Cluster already exists with name: a
DeleteCluster | ResourceInUseException | Cluster has nodegroups attached
CreateCluster | InvalidParameterException | Subnets specified must be in at least two different AZs
GetRole AttachRolePolicy | NoSuchEntity | The role with name a cannot be found.
CreateRole | MalformedPolicyDocument | Has prohibited field Resource
UpdateAutoScalingGroup | ValidationError | Max bound, 1, must be greater than or equal to min bound, 2
";

/// Each operation of each line, with the row that its error meets.
fn rows(errors: &'static str) -> impl Iterator<Item = (&'static str, Option<usize>)> {
    errors.trim().lines().flat_map(|line| {
        let [operations, code, message] = line.split(" | ").collect::<Vec<_>>()[..] else { panic!("{line}") };
        operations.split(' ').map(move |operation| {
            let error = AwsError::Failed {
                operation: operation.into(),
                code: code.into(),
                message: message.into(),
                request_id: None,
                kind: Failure::Refused,
            };
            (operation, patterns().position(|pattern| pattern.matches(&error)))
        })
    })
}

#[test]
fn every_row_is_met_by_an_error_for_each_of_its_operations() {
    let met: BTreeSet<_> = rows(PASSING).map(|(operation, row)| (row.expect(operation), operation)).collect();
    for (index, row) in patterns().enumerate() {
        assert!(met.iter().any(|(met, _)| *met == index), "{row:?}");
        assert!(row.operations.iter().all(|operation| met.contains(&(index, *operation))), "{row:?}");
    }
}

#[test]
fn a_mistake_meets_no_row() {
    assert_eq!(rows(FINAL).find(|(_, row)| row.is_some()), None);
}
