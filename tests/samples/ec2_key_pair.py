from harness.account import tag_map
from harness.sample import Edit, Sample

TOKEN = "ec2:KeyPair"

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"
OTHER_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj9A"


def sample(aws):
    def describe(name):
        pair = aws.ec2.describe_key_pairs(KeyNames=[name], IncludePublicKey=True)["KeyPairs"][0]
        return pair | {
            "Tags": tag_map(pair.get("Tags")),
            "PublicKey": " ".join(pair["PublicKey"].split()[:2]),
        }

    def drift(name):
        aws.ec2.create_tags(Resources=[describe(name)["KeyPairId"]], Tags=[{"Key": "by", "Value": "hand"}])

    return Sample(
        inputs={"publicKey": f"{KEY} me@laptop\r\n"},
        describe=describe,
        edits=[Edit("tags", {"team": "platform"})],
        replacements=[
            Edit("keyNamePrefix", "admin-", "starts_with(KeyName, 'admin-')", True),
            Edit("keyName", "fixed", needs={"keyNamePrefix": None}),
            Edit("publicKey", OTHER_KEY),
        ],
        drift=drift,
        delete=lambda name: aws.ec2.delete_key_pair(KeyName=name),
        full=[{"keyName": "full", "tags": {"team": "platform"}}, {"keyNamePrefix": "admin-"}],
    )
