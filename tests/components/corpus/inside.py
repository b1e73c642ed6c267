"""Programs about aws-auth and storage classes, which need an API server."""

from components.corpus.deployed import Deployed
from components.corpus.row import Row, Step, refused, with_kubernetes
from harness.kubectl import kubectl
from harness.values import Json

NODES = ["system:bootstrappers", "system:nodes"]
RBAC = "/apis/rbac.authorization.k8s.io/v1/namespaces/default"

THREE_MODES = """
    admin = role_for("admin", {"AWS": "*"})
    mapping = native.RoleMappingArgs(role_arn=admin.arn, username="admin", groups=["system:masters"])
    viewer = {"viewer": access_for(admin, "AmazonEKSViewPolicy", type="namespace", namespaces=["default"])}
    Cluster("old", **NETWORK, authentication_mode="CONFIG_MAP", role_mappings=[mapping])
    both = {"role_mappings": [mapping], "access_entries": viewer}
    Cluster("dual", **NETWORK, authentication_mode="API_AND_CONFIG_MAP", **both)
    Cluster("new", **NETWORK, authentication_mode="API", access_entries=viewer)
"""


def each_mode_lets_in_its_own_way(deployed: Deployed) -> None:
    admin = deployed.role("admin")["Arn"]
    for name, secrets in (("old", 200), ("dual", 403), ("new", 403)):
        api = deployed.api(name)
        assert "system:nodes" in api.as_role(deployed.self_managed(name).role).whoami()[1]
        kinds = (
            api.as_role(admin).request("GET", f"/api/v1/namespaces/default/{k}") for k in ("pods", "secrets")
        )
        assert [status for status, _ in kinds] == [200, secrets]
    assert list(deployed.api("dual").mapped_roles()) == [admin]
    assert deployed.api("new").aws_auth() == {}


def a_profile_and_a_server(deployed: Deployed) -> Json:
    config = deployed.stack.folder / "aws-config"
    keys = f"aws_access_key_id = {deployed.aws.control.access_key}\naws_secret_access_key = simulated\n"
    config.write_text(f"[profile deployer]\n{keys}")
    deployed.stack.environment["AWS_CONFIG_FILE"] = str(config)
    return with_kubernetes(deployed)


PROFILE_AND_ROLE = """
    admin = role_for("admin", {"AWS": "*"})
    cluster = Cluster(
        "main",
        subnet_ids=PUBLIC,
        node_ami_id="ami-0123456789abcdef0",
        authentication_mode="CONFIG_MAP",
        role_mappings=[{"role_arn": admin.arn, "username": "admin", "groups": ["system:masters"]}],
        provider_credential_opts={"profile_name": "deployer", "role_arn": admin.arn},
        enable_config_map_mutable=True,
    )
    pulumi.export("kubeconfig", cluster.kubeconfig_json)
"""


def as_kubeconfig(deployed: Deployed, *arguments: str, fails: bool = False) -> str:
    return kubectl(
        deployed.stack.outputs()["kubeconfig"], deployed.stack.environment, *arguments, fails=fails
    )


def the_kubeconfig_signs_in_as_the_mapped_role(deployed: Deployed) -> None:
    user = as_kubeconfig(
        deployed, "auth", "whoami", "--output=jsonpath={.status.userInfo['username', 'groups']}"
    )
    assert user == 'admin ["system:masters","system:authenticated"]'


SCOPED = """
    developers = role_for("developers", {"AWS": "*"})
    mapping = {"role_arn": developers.arn, "username": "developer", "groups": ["developers"]}
    cluster = Cluster("main", **NO_NODES, authentication_mode="CONFIG_MAP", role_mappings=[mapping])
    pulumi.export("kubeconfig", cluster.get_kubeconfig(role_arn=developers.arn))
"""


def the_kubeconfig_can_do_what_its_group_is_bound_to(deployed: Deployed) -> None:
    api, named = deployed.api(), {"metadata": {"name": "pods"}}
    api.do(
        "POST",
        f"{RBAC}/roles",
        named | {"rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]},
    )
    binding = {
        "roleRef": {"kind": "Role", "name": "pods"},
        "subjects": [{"kind": "Group", "name": "developers"}],
    }
    api.do("POST", f"{RBAC}/rolebindings", named | binding)
    assert '"PodList"' in as_kubeconfig(deployed, "get", "--raw=/api/v1/namespaces/default/pods")
    assert "Forbidden" in as_kubeconfig(
        deployed, "get", "--raw=/api/v1/namespaces/kube-system/pods", fails=True
    )


STORAGE = """
    Cluster("one", **NO_NODES, storage_classes="io1")
    classes = {
        "mygp2": native.StorageClassArgs(type="gp2", default=True, encrypted=True),
        "mysc1": {"type": "sc1", "mount_options": ["noatime"]},
    }
    cluster = Cluster("two", **NO_NODES, storage_classes=classes)
    pulumi.export("name", cluster.core.storage_classes["mysc1"].apply(lambda made: made.name))
"""


def both_forms_make_their_classes(deployed: Deployed) -> None:
    classes = deployed.api("one").storage_classes() | deployed.api("two").storage_classes()
    del classes["gp2"]
    assert {name: found["parameters"] for name, found in classes.items()} == {
        "one-io1": {"type": "io1"},
        "two-mygp2": {"type": "gp2", "encrypted": "true"},
        "two-mysc1": {"type": "sc1"},
    }
    assert [name for name, found in classes.items() if "annotations" in found["metadata"]] == [
        "one-io1",
        "two-mygp2",
    ]
    assert classes[deployed.stack.outputs()["name"]]["mountOptions"] == ["noatime"]


def migrating(mode: str, size: int = 2) -> Step:
    program = f"""
    admin, nodes = role_for("admin", {{"AWS": "*"}}), node_role("nodes")
    mappings = [{{"role_arn": admin.arn, "username": "admin", "groups": ["system:masters"]}}]
    entries = {{"admin": access_for(admin, "AmazonEKSClusterAdminPolicy", type="cluster")}}
    cluster = Cluster(
        "main",
        **NO_NODES,
        authentication_mode={mode!r},
        instance_roles=[nodes],
        role_mappings=mappings if {mode != "API"} else None,
        access_entries=entries if {mode != "CONFIG_MAP"} else None,
    )
    profile = iam.InstanceProfile("nodes", role=nodes.name)
    NodeGroupV2("own", cluster=cluster, instance_profile=profile, desired_capacity={size})
    ManagedNodeGroup("managed", cluster=cluster, node_role=nodes)
    """

    def everybody_gets_in(deployed: Deployed) -> None:
        api, nodes = deployed.api(), deployed.self_managed("own")
        assert deployed.cluster()["accessConfig"]["authenticationMode"] == mode
        assert "kube-system" in str(
            api.as_role(deployed.role("admin")["Arn"]).do("GET", "/api/v1/namespaces")
        )
        assert "system:nodes" in api.as_role(nodes.role).whoami()[1]
        assert nodes.sizes[1] == size

    return Step(program, everybody_gets_in, given=with_kubernetes)


def in_api_mode(inputs: str) -> str:
    return f'Cluster("main", **NO_NODES, authentication_mode="API", {inputs})'


def no_mapping_is_made(deployed: Deployed) -> None:
    assert not [found for found in deployed.stack.resources().values() if "AwsAuth" in found["type"]]
    assert deployed.cluster()["status"] == "ACTIVE"


def with_a_managed_group(*mapped: str, is_listed: bool = True) -> Step:
    program = f"""
    nodes = node_role("nodes")
    roles = {{name: role_for(name, {{"AWS": "*"}}) for name in {mapped}}}
    cluster = Cluster(
        "main",
        **NO_NODES,
        authentication_mode="CONFIG_MAP",
        instance_roles=[nodes] * {is_listed},
        role_mappings=[{{"role_arn": role.arn, "groups": [name]}} for name, role in roles.items()],
    )
    ManagedNodeGroup("managed", cluster=cluster, node_role=nodes)
    """

    def the_nodes_are_mapped_beside_the_roles(deployed: Deployed) -> None:
        expected = {"nodes": NODES} | {name: [name] for name in mapped}
        assert deployed.api().mapped_roles() == {
            deployed.role(name)["Arn"]: to for name, to in expected.items()
        }

    return Step(program, the_nodes_are_mapped_beside_the_roles, given=with_kubernetes)


ROWS = [
    Row("authentication-mode", Step(THREE_MODES, each_mode_lets_in_its_own_way, given=with_kubernetes)),
    Row(
        "aws-profile-role aws-profile-role-py",
        Step(PROFILE_AND_ROLE, the_kubeconfig_signs_in_as_the_mapped_role, given=a_profile_and_a_server),
    ),
    Row(
        "scoped-kubeconfigs",
        Step(SCOPED, the_kubeconfig_can_do_what_its_group_is_bound_to, given=with_kubernetes),
    ),
    Row("storage-classes", Step(STORAGE, both_forms_make_their_classes, given=with_kubernetes)),
    Row(
        "authentication-mode-migration",
        *map(migrating, ("CONFIG_MAP", "API_AND_CONFIG_MAP", "API")),
        migrating("API", size=3),
    ),
    Row(
        "cluster-input-validations",
        refused(
            in_api_mode('role_mappings=as_output([{"role_arn": "arn:aws:iam::123456789012:role/admin"}])'),
            "roleMappings",
            "Use accessEntries",
        ),
        Step(
            in_api_mode(
                "role_mappings=as_output([]), user_mappings=as_output([]), instance_roles=as_output([])"
            ),
            no_mapping_is_made,
        ),
    ),
    Row("managed-ng-aws-auth", with_a_managed_group("first"), with_a_managed_group("first", "second")),
    # pulumi-eks must refuse this, since it would write over the mapping that EKS makes.
    Row("managed-ng-missing-role", with_a_managed_group("first", is_listed=False)),
]
