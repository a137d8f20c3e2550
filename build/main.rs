//! Builds what the command embeds or links, and Cargo cannot make by itself.

mod layer;
mod shaderc;

fn main() {
    println!("cargo:rerun-if-changed=shaders");
    println!("cargo:rerun-if-changed=config");
    layer::build();
    shaderc::link();
}
