from harness.account import tag_map
from harness.sample import Edit, Sample

TOKEN = "iam:OpenIdConnectProvider"


def sample(aws):
    iam, thumbprints = aws.iam, ["9e" * 20]

    def describe(arn):
        found = iam.get_open_id_connect_provider(OpenIDConnectProviderArn=arn)
        return {key: found[key] for key in ("Url", "ClientIDList", "ThumbprintList")} | {
            "Tags": tag_map(found["Tags"])
        }

    return Sample(
        inputs={"url": "https://issuer.example.com/id/1", "clientIdLists": ["sts.amazonaws.com"]},
        describe=describe,
        edits=[
            Edit("clientIdLists", ["ci", "vault"], "ClientIDList"),
            Edit("thumbprintLists", thumbprints, "ThumbprintList", undo="keeps"),
            Edit("tags", {"team": "platform"}),
        ],
        replacements=[Edit("url", "https://other.example.com", shows="other.example.com")],
        drift=lambda arn: iam.add_client_id_to_open_id_connect_provider(
            OpenIDConnectProviderArn=arn, ClientID="intruder"
        ),
        delete=lambda arn: iam.delete_open_id_connect_provider(OpenIDConnectProviderArn=arn),
        full=[{"thumbprintLists": thumbprints, "tags": {"team": "platform"}}],
    )
