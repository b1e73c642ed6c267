from harness.sample import Edit, Sample

TOKEN = "eks:IdentityProviderConfig"


def sample(aws):
    eks = aws.eks
    least = {
        "identityProviderConfigName": "staff",
        "issuerUrl": "https://id.example.com",
        "clientId": "kubectl",
    }
    whole = {
        "identityProviderConfigName": "partners",
        "issuerUrl": "https://partners.example.com/realm",
        "clientId": "cluster",
        "usernameClaim": "email",
        "usernamePrefix": "partner:",
        "groupsClaim": "teams",
        "groupsPrefix": "partners:",
        "requiredClaims": {"tier": "gold"},
    }

    def names(id):
        cluster, name = id.split(":")
        return {"clusterName": cluster, "identityProviderConfig": {"type": "oidc", "name": name}}

    def describe(id):
        found = eks.describe_identity_provider_config(**names(id))["identityProviderConfig"]
        return found | found["oidc"]

    def drift(id):
        eks.tag_resource(resourceArn=describe(id)["identityProviderConfigArn"], tags={"by": "hand"})

    return Sample(
        inputs={"clusterName": aws.cluster, "oidc": least},
        describe=describe,
        edits=[Edit("tags", {"team": "platform"})],
        replacements=[Edit("oidc", whole), Edit("clusterName", aws.new_cluster())],
        drift=drift,
        delete=lambda id: eks.disassociate_identity_provider_config(**names(id)),
        full=[{"oidc": whole, "tags": {"team": "platform"}}],
    )
