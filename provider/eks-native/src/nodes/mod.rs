//! What nodes are made of. All of it is pure: nothing here calls AWS.

pub mod image;
pub mod user_data;
