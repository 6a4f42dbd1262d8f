fn main() {
    // The catalogue is embedded, so a new or changed probe file must trigger a rebuild.
    println!("cargo::rerun-if-changed=probes");
}
