//! CIDR blocks. They are kept as AWS keeps them, with the host bits cleared.

use ipnet::{IpNet, Ipv4Net};
use provider_core::Format;

pub const CIDR: Format = Format::read_by(|text| {
    let block = text.trim().parse::<IpNet>().map_err(|_| "a CIDR block such as 203.0.113.0/24 or 2001:db8::/32")?;
    Ok(block.trunc().to_string())
});

pub const IPV4_CIDR: Format = Format::read_by(|text| Ok(ipv4_block(text)?.to_string()));

pub fn ipv4_block(text: &str) -> Result<Ipv4Net, String> {
    Ok(text.trim().parse::<Ipv4Net>().map_err(|_| "an IPv4 CIDR block such as 10.0.0.0/16")?.trunc())
}
