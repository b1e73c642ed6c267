"""The components as TypeScript and C# programs meet them."""

import base64
import json
import shutil
from pathlib import Path

from harness import stand_in
from harness.account import Account
from harness.launched import launched, role_of
from sdks.project import InlineProject

INLINE = Path(__file__).parent / "inline"


def test_the_programs_that_break_pulumi_eks_deploy_in_typescript(packages, tmp_path):
    project = InlineProject("typescript", tmp_path, "latest")
    aws = Account(control=project.account)
    vpc = aws.ec2.describe_subnets(SubnetIds=project.subnets)["Subnets"][0]["VpcId"]
    foreign = [aws.ec2.create_security_group(GroupName=n, Description=n, VpcId=vpc)["GroupId"] for n in "ab"]
    project.pulumi("config", "set-all", f"--plaintext=vpcId={vpc}", f"--plaintext=groups={','.join(foreign)}")
    (project.folder / "node_modules").symlink_to(packages.node_modules())
    shutil.copy(INLINE / "driver.ts", project.folder)
    shutil.copy(INLINE / "foundingCases.ts", project.folder / "index.ts")
    project.run("tsc")
    project.driver = ["node", "driver.js"]

    with stand_in.serving() as pulumi_aws:
        project.environment |= pulumi_aws.environment()
        assert "create" in project.preview()
        project.up()
        assert set(project.preview()) == {"same"}

    names = json.loads(project.pulumi("stack", "output", "--json"))["groups"]
    group, nested = launched(aws, names["nested"])
    top, profiled, shapes = (launched(aws, names[key])[1] for key in ("top", "profiled", "shapes"))
    [disk] = (mapping["Ebs"] for mapping in nested["BlockDeviceMappings"])
    assert (group["DesiredCapacity"], disk["Encrypted"], disk["VolumeSize"], disk["VolumeType"]) == (
        3,
        True,
        100,
        "gp2",
    )
    assert set(foreign) < set(nested["NetworkInterfaces"][0]["Groups"])
    assert role_of(aws, nested)["RoleName"].startswith("nested-instanceRole")
    assert aws.describe_cluster("automatic")["computeConfig"]["nodeRoleArn"].endswith(":role/automatic")
    [image] = aws.ec2.describe_images(ImageIds=[top["ImageId"]])["Images"]
    assert (top["InstanceType"], image["Architecture"], role_of(aws, top)["RoleName"]) == (
        "t4g.large",
        "arm64",
        "top",
    )
    assert (profiled["InstanceType"], role_of(aws, profiled)["RoleName"]) == ("c5.large", "profiled")
    assert (base64.b64decode(shapes["UserData"]), role_of(aws, shapes)["RoleName"]) == (
        b"#!/bin/bash\necho hello\n",
        "profiled",
    )


def test_csharp_has_the_names_that_auto_mode_programs_use(sdk):
    for name in ("AutoModeOptionsArgs", "ClusterComputeConfigArgs"):
        assert f"public sealed class {name} " in (sdk / f"dotnet/Inputs/{name}.cs").read_text()
    assert "public static AuthenticationMode Api {" in (sdk / "dotnet/Enums.cs").read_text()
