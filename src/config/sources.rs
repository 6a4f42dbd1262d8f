//! What the user says about where configuration comes from.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::basics::System;

/// Configuration from outside the project's own files, and how the CLI is launched.
#[derive(Clone, Default)]
pub struct Sources {
    /// The CLI's own launch flags.
    pub flags: Vec<String>,
    pub user_settings: bool,
    pub managed: Option<PathBuf>,
    pub plugins: Vec<PathBuf>,
    pub mounts: Vec<PathBuf>,
    pub unattended: bool,
    pub untrusted: bool,
    /// The branch that the jail is on, in place of the checkout's.
    pub branch: Option<String>,
    pub system: System,
    /// Files by their whole paths, and the bytes that are read in place of those on the disk.
    pub drafts: BTreeMap<String, Vec<u8>>,
    /// Files and folders of the checkout by their whole paths, and what is read in their place, which may be missing.
    pub replaced: BTreeMap<String, PathBuf>,
}
