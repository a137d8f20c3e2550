//! `programs NAME right|wrong` runs one program.

use std::process::ExitCode;

fn main() -> ExitCode {
    let programs = synclab_programs::all();
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if let [name, form] = &arguments[..]
        && let Some(program) = programs.iter().find(|program| program.name == name)
        && ["right", "wrong"].contains(&form.as_str())
    {
        program.run(form == "right");
        return ExitCode::SUCCESS;
    }
    let names: Vec<_> = programs.iter().map(|program| program.name).collect();
    eprintln!("usage: programs NAME right|wrong\nnames: {}", names.join(" "));
    ExitCode::from(2)
}
