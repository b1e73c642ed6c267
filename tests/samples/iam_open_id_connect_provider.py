from harness.account import tag_map
from harness.sample import Edit, Sample

TOKEN = "iam:OpenIdConnectProvider"
INSTANCE = "arn:aws:sso:::instance/ssoins-0123456789abcdef"
TYPED = {"subjectSourceKey": "sub", "subjectTypeValue": "user"}
CLAIMS = [{"sourceKey": "department", "targetKey": "team"}]
CLAIMED = {"subjectSourceKey": "email", "subjectTypeSourceKey": "kind"}


def sample(aws):
    iam, thumbprints = aws.iam, ["9e" * 20]

    def describe(arn):
        found = iam.get_open_id_connect_provider(OpenIDConnectProviderArn=arn)
        kept = {key: value for key, value in found.items() if key not in ("ResponseMetadata", "CreateDate")}
        return kept | {"Tags": tag_map(found["Tags"])}

    return Sample(
        inputs={"url": "https://issuer.example.com/id/1", "clientIdLists": ["sts.amazonaws.com"]},
        describe=describe,
        edits=[
            Edit("clientIdLists", ["ci", "vault"], "ClientIDList"),
            Edit("thumbprintLists", thumbprints, "ThumbprintList", undo="keeps"),
            Edit("tags", {"team": "platform"}),
            Edit("contextProvider", CLAIMED),
            Edit(
                "contextProvider.keyDefinitions",
                CLAIMS,
                "ContextProvider.KeyDefinitionList",
                needs={"contextProvider.subjectSourceKey": "sub"},
            ),
            Edit("identityCenterInstanceArn", INSTANCE, together=[Edit("contextProvider", TYPED)]),
        ],
        replacements=[Edit("url", "https://other.example.com", shows="other.example.com")],
        drift=lambda arn: iam.add_client_id_to_open_id_connect_provider(
            OpenIDConnectProviderArn=arn, ClientID="intruder"
        ),
        delete=lambda arn: iam.delete_open_id_connect_provider(OpenIDConnectProviderArn=arn),
        full=[
            {"thumbprintLists": thumbprints, "tags": {"team": "platform"}},
            {"contextProvider": TYPED, "identityCenterInstanceArn": INSTANCE},
            {"contextProvider": CLAIMED | {"keyDefinitions": CLAIMS}},
        ],
    )
