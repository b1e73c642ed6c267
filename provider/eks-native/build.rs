//! Chooses the linker of a release for Linux.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // LLD, the default, drops the AWS SDK's unused functions but keeps their unwinding tables: a seventh of the binary.
    if var("PROFILE").as_deref() == Ok("release") && var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        println!("cargo::rustc-link-arg-bins=-fuse-ld=bfd");
    }
}
