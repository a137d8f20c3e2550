//! The programs in tests/programs, and the recent lavapipe that they need.

use std::{
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use serde_json::Value;

use super::harness::{Run, skip};

/// The `programs` binary. Cargo builds another package's binary for no test, so this asks it to.
pub static PROGRAMS: LazyLock<String> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--package", "synclab-programs", "--message-format", "json"]);
    let output = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    messages.find_map(|message| Some(message.unwrap()["executable"].as_str()?.to_owned())).unwrap()
});

/// conda-forge's lavapipe, which scripts/test installs. Debian 12's lacks many extensions that engines use.
pub struct RecentLavapipe {
    prefix: PathBuf,
}

impl RecentLavapipe {
    /// `None`, reported as a skip, if it is not installed.
    pub fn find() -> Option<Self> {
        let found = Self { prefix: Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("lavapipe") };
        if !found.library().exists() {
            skip("no recent lavapipe; run scripts/test with micromamba or conda on PATH");
            return None;
        }
        Some(found)
    }

    fn library(&self) -> PathBuf {
        self.prefix.join("lib/libvulkan_lvp.so")
    }

    /// Puts it under the test layer.
    pub fn below_test_layer(&self, run: Run) -> Run {
        run.mock("DRIVER", self.library().display())
    }

    /// Puts it in the test layer's place.
    pub fn alone(&self, run: Run) -> Run {
        let manifest = self.prefix.join(format!("share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH));
        run.envs([("VK_DRIVER_FILES", &manifest), ("VK_ICD_FILENAMES", &manifest)])
    }
}
