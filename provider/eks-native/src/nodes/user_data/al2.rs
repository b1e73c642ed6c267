//! Amazon Linux 2, which joins its cluster by running a script.

use provider_core::{Error, Result};

use super::mime::{self, Part, SCRIPT};
use super::{Boot, Join, unwritable};

pub fn render(boot: &Boot) -> Result<Option<String>> {
    let mut parts = Vec::new();
    if let Some(join) = &boot.join {
        let command = shlex::try_join(bootstrap_command(boot, join)?.iter().map(String::as_str)).map_err(unwritable)?;
        parts.push(Part::new(SCRIPT, format!("#!/bin/bash\n{command}")));
    }
    parts.extend(boot.supplied.as_deref().map(Part::all_in).transpose().map_err(unwritable)?.into_iter().flatten());
    Ok(mime::envelop(&parts))
}

/// With all that it is told here, the script need not call DescribeCluster, which is throttled.
fn bootstrap_command(boot: &Boot, join: &Join) -> Result<Vec<String>> {
    let family = if join.service_cidr.addr().is_ipv6() { "ipv6" } else { "ipv4" };
    let options = [
        ("--apiserver-endpoint".to_owned(), join.endpoint.clone()),
        ("--b64-cluster-ca".to_owned(), join.certificate_authority.clone()),
        ("--dns-cluster-ip".to_owned(), join.dns_address()),
        ("--ip-family".to_owned(), family.to_owned()),
        (format!("--service-{family}-cidr"), join.service_cidr.to_string()),
        ("--kubelet-extra-args".to_owned(), kubelet_line(boot)?),
    ];
    let options = options.into_iter().filter(|(_, value)| !value.is_empty()).flat_map(<[String; 2]>::from);
    let program = ["/etc/eks/bootstrap.sh".to_owned(), join.name.clone()];
    Ok(program.into_iter().chain(options).chain(boot.bootstrap_arguments.iter().cloned()).collect())
}

/// The script pastes this into a quoted line of a systemd unit, and systemd splits it into words again.
fn kubelet_line(boot: &Boot) -> Result<String> {
    let words = boot.kubelet_flags().into_iter().map(|word| match word {
        _ if word.contains(['\'', '"', '\\']) => {
            Err(Error::new("kubeletExtraArgs: on AL2, an argument cannot itself contain a quote or a backslash"))
        }
        _ if word.contains(' ') => Ok(format!("\"{word}\"")),
        _ => Ok(word),
    });
    Ok(words.collect::<Result<Vec<_>>>()?.join(" "))
}

#[cfg(test)]
mod tests {
    use super::super::example;
    use super::*;

    #[test]
    fn arguments_reach_the_bootstrap_script_as_words_whatever_is_in_them() {
        let hostile = "'; reboot #$(id)`id`\"";
        let boot = Boot {
            kubelet_arguments: vec!["; reboot $(id)".into()],
            bootstrap_arguments: vec![hostile.into()],
            ..example()
        };
        let script = Part::all_in(&render(&boot).unwrap().unwrap()).unwrap().remove(0).content;
        let words = shlex::split(script.strip_prefix("#!/bin/bash\n").unwrap()).unwrap();
        let kubelet = String::from(
            "\"; reboot $(id)\" --node-labels=example.com/role=true --register-with-taints=gpu=:NoSchedule,gpu=:NoExecute",
        );
        let expected = [
            ["/etc/eks/bootstrap.sh", "prod"],
            ["--apiserver-endpoint", "https://example.eks.amazonaws.com"],
            ["--b64-cluster-ca", "Q0E="],
            ["--dns-cluster-ip", "172.20.0.10"],
            ["--ip-family", "ipv4"],
            ["--service-ipv4-cidr", "172.20.0.0/16"],
            ["--kubelet-extra-args", &kubelet],
        ];
        assert_eq!(words, [expected.as_flattened(), &[hostile]].concat());
    }

    #[test]
    fn a_kubelet_argument_that_would_end_the_units_quotes_is_refused() {
        let boot = Boot { kubelet_arguments: vec!["--v='".into()], ..example() };
        assert!(render(&boot).unwrap_err().to_string().starts_with("kubeletExtraArgs: "));
    }
}
