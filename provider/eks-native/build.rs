//! How the plugin is linked.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        // At a fixed address, as Go's plugins are, it need not patch 90,000 pointers each time that it starts.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // Sorted by name, the code of one AWS operation lies together, so a run pages in less of what it never calls.
        println!("cargo::rustc-link-arg-bins=-Wl,--sort-section=name");
    }
}
