//! Names of types and enum members. A name such as `eks:ClusterVpcConfig` includes its module.

pub fn pascal_case(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

/// `eks:getCluster` as `eks:GetCluster`.
pub fn capitalised(name: &str) -> String {
    beside(name, &pascal_case(name.rsplit(':').next().unwrap_or_default()))
}

/// `own` in the module of `neighbour`.
pub fn beside(neighbour: &str, own: &str) -> String {
    format!("{}:{own}", neighbour.split(':').next().unwrap_or_default())
}

/// The name for one item of a list.
pub fn singular(name: &str) -> String {
    const ENDINGS: [(&str, &str); 4] = [("ies", "y"), ("sses", "ss"), ("ss", "ss"), ("s", "")];
    let singular = |(plural, singular)| Some(format!("{}{singular}", name.strip_suffix::<&str>(plural)?));
    ENDINGS.into_iter().find_map(singular).unwrap_or_else(|| name.to_owned())
}

/// `API_AND_CONFIG_MAP` as `ApiAndConfigMap`, and `AL2_x86_64` as `Al2X86_64`.
pub fn member(value: &str) -> String {
    value.split(|c: char| !c.is_ascii_alphanumeric()).fold(String::new(), |name, word| {
        let numbers_meet = word.starts_with(char::is_numeric) && name.ends_with(char::is_numeric);
        let joint = if numbers_meet {
            "_"
        } else if name.is_empty() && word.starts_with(char::is_numeric) {
            "V"
        } else {
            ""
        };
        let word = if word.contains(char::is_lowercase) { word.to_owned() } else { word.to_lowercase() };
        format!("{name}{joint}{}", pascal_case(&word))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_and_members_get_readable_names() {
        assert_eq!(
            ["Policies", "Addresses", "Ingress", "Taints"].map(singular),
            ["Policy", "Address", "Ingress", "Taint"]
        );
        assert_eq!(
            ["API_AND_CONFIG_MAP", "AL2_x86_64", "controllerManager", "tier-2xl", "8"].map(member),
            ["ApiAndConfigMap", "Al2X86_64", "ControllerManager", "Tier2xl", "V8"]
        );
    }
}
