//! The operating systems for which user data can be built.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OperatingSystem {
    Al2,
    Al2023,
    Bottlerocket,
}

impl OperatingSystem {
    pub const NAMES: [&str; 3] = ["AL2", "AL2023", "Bottlerocket"];

    pub fn named(name: &str) -> Option<Self> {
        let all = Self::NAMES.into_iter().zip([Self::Al2, Self::Al2023, Self::Bottlerocket]);
        all.into_iter().find_map(|(own, system)| (own == name).then_some(system))
    }
}
