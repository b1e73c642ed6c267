//! What nodes are made of. All of it is pure: nothing here calls AWS.

pub mod image;
mod system;
pub mod user_data;
