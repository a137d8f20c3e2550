//! What keeps a file from being replaced on Windows.

/// These open a device, in any folder and with any extension.
const DEVICES: [&str; 6] = ["CON", "CONIN$", "CONOUT$", "PRN", "AUX", "NUL"];

#[cfg(windows)]
pub fn obstacle_to_replacing(path: &std::path::Path) -> Option<String> {
    use std::os::windows::fs::OpenOptionsExt;
    use winsafe::co::ERROR;
    fault_of_name(&path.file_name()?.to_string_lossy()).or_else(|| {
        // Few programs share the right to rename over their files, and few file systems honour it.
        let refusal = std::fs::File::options().read(true).share_mode(0).open(path).err()?;
        let is_held = refusal.raw_os_error() == ERROR::SHARING_VIOLATION.raw().try_into().ok();
        is_held.then(|| "another program has it open; close it there, or choose another name".into())
    })
}

/// Windows refuses only some of these. For the others it writes to a device, a hidden stream or another name.
fn fault_of_name(name: &str) -> Option<String> {
    if let Some(mark) = name.chars().find(|&letter| letter < ' ' || "<>:\"|?*".contains(letter)) {
        return Some(format!("Windows allows no {mark:?} in a file's name"));
    }
    if name.ends_with(['.', ' ']) {
        return Some("on Windows a file's name cannot end with a dot or a space".into());
    }
    let stem = name.split('.').next()?.trim_end().to_uppercase();
    let is_port = matches!(stem.as_bytes(), [b'C', b'O', b'M', b'1'..=b'9'] | [b'L', b'P', b'T', b'1'..=b'9']);
    (is_port || DEVICES.contains(&&*stem)).then(|| format!("on Windows {stem} is the name of a device"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_would_not_make_a_file_of_that_name_is_refused() {
        for name in ["12:30.json", "what?.csv", "a\tb", "result.", "result ", "nul", "Aux.json", "com1.tar.gz"] {
            assert!(fault_of_name(name).is_some(), "{name}");
        }
        for name in ["result.json", ".hidden", "console.csv", "com10.png", "async=on, 4M (é).json"] {
            assert_eq!(fault_of_name(name), None);
        }
    }
}
