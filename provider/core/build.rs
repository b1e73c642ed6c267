//! Compiles our declarations of Pulumi's wire protocol, without needing `protoc`.

const FILES: [&str; 5] = [
    "pulumi/provider.proto",
    "pulumi/resource.proto",
    "pulumi/engine.proto",
    "pulumi/converter.proto",
    "google/rpc/status.proto",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=../../proto");
    let descriptors = protox::compile(FILES, ["../../proto"])?;
    tonic_prost_build::configure().btree_map(".").compile_fds(descriptors)?;
    Ok(())
}
