"""The version of every tool. Libraries are pinned in each language's own lock file."""

# From PyPI, into the machine's own Python. These two install the rest.
BOOTSTRAP = ("py-rattler==0.30.0", "uv==0.13.15")

# From conda-forge.
PYTHON = ("python==3.12.13",)
PULUMI_3_125 = ("pulumi-core==3.125.0", "pulumi-sdk-python==3.125.0")
TOFU = ("opentofu==1.11.5", "terraform-provider-aws==6.46.0")
ACTIONLINT = ("actionlint==1.7.12",)
CARGO_DENY = ("cargo-deny==0.19.0",)
GO_BOOTSTRAP = ("go-nocgo==1.26.3",)
NODE = ("nodejs==24.16.0",)
JAVA = ("openjdk==21.0.10", "maven==3.9.16")
KUBERNETES = ("kubernetes-server==1.34.3", "kubernetes-client==1.34.3", "etcd==3.4.16")
KUBELET = ("kubernetes-node==1.34.3",)
AWS_CLI = ("awscli==2.36.47", *PYTHON)

# Pulumi needs a later Go than conda-forge has, so that Go fetches this one as a module.
GO = "go1.27.3"

# From crates.io.
CARGO_ABOUT = "cargo-about@0.9.3"

# From PyPI, for type checks only.
PULUMI_AWS = "pulumi-aws==7.51.1"

# From Debian 12, whose release is the nearest to Amazon Linux 2023's. Its libraries are in requirements.in.
CLOUD_INIT = "cloud-init=22.4.2-1+deb12u4"
CLOUD_INIT_SHA256 = "c18c9b1a999268413f215371ae6382f8705a437b2b24c049d6dbafcc111a1d09"
