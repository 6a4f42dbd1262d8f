fn main() {
    // These are embedded, so a new or changed file must trigger a rebuild.
    println!("cargo::rerun-if-changed=templates");
    println!("cargo::rerun-if-changed=probes");
    println!("cargo::rerun-if-changed=programs");
}
