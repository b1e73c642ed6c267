//! The URN of a resource. Older engines send no other word of its type and name.

/// `urn:pulumi:STACK::PROJECT::PARENT_TYPE$TYPE::NAME`, where the name may itself contain `::`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Urn(pub String);

impl Urn {
    pub fn token(&self) -> &str {
        self.part(2).rsplit('$').next().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.part(3)
    }

    fn part(&self, index: usize) -> &str {
        self.0.splitn(4, "::").nth(index).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parents_and_colons_in_the_name_do_not_confuse_it() {
        let urn = Urn("urn:pulumi:dev::shop::a:index:B$pkg:iam:Role::my::role".into());
        assert_eq!((urn.token(), urn.name()), ("pkg:iam:Role", "my::role"));
    }
}
