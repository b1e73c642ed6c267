"""IAM roles, instance profiles and OIDC providers. Users, groups and customer policies are moto's."""
