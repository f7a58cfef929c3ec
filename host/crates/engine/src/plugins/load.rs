//! Loading a plugin: the first moment at which its code runs.
#![allow(unsafe_code)]

use std::ffi::c_char;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};
use std::sync::{Mutex, MutexGuard, PoisonError};

use dynpass_abi::layout::{self, LAYOUT_SYMBOL, LayoutHeader};
use dynpass_abi::{ENTRY_SYMBOL, PluginEntry};
use libloading::os::unix::{Library as Handle, RTLD_LOCAL, RTLD_NOW};
use tempfile::NamedTempFile;

use super::descriptors::{self, string};
use super::library::Storage;
use super::{Library, PassInfo};
use crate::{Error, Result, boundary};

/// A loaded plugin. None is ever unloaded: its threads, destructors and strings may outlive any use of it.
pub struct Plugin {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// Its passes, by name.
    pub passes: Vec<PassInfo>,
    /// The texts of the dialect files that it brings.
    pub dialects: Vec<String>,
}

/// A plugin that is ready to be loaded.
pub(crate) struct Staged(Stage);

enum Stage {
    Linked(PluginEntry),
    Loaded(&'static Plugin),
    Copied(PrivateCopy),
}

/// A standard plugin that is loaded, after its bytes.
type Standard = (&'static [u8], &'static Plugin);

/// A standard plugin cannot change, so an embedder that makes many plans loads it once.
fn standard_plugins() -> MutexGuard<'static, Vec<Standard>> {
    static LOADED: Mutex<Vec<Standard>> = Mutex::new(Vec::new());
    LOADED.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Library {
    /// The same plugin, but compiled into this program: the yardstick for the cost of the boundary.
    ///
    /// # Safety
    /// The function must behave as the ABI says.
    #[must_use]
    pub unsafe fn linked(&self, entry: PluginEntry) -> Self {
        dynpass_ir::node::become_host();
        Self { storage: Storage::Linked(entry), ..self.clone() }
    }

    /// Loads the very bytes that were checked, from a private copy that nothing can overwrite.
    pub fn load(&self) -> Result<&'static Plugin> {
        self.load_staged(self.stage()?)
    }

    /// The part of loading that runs none of the plugin's code, and takes most of the time.
    pub(crate) fn stage(&self) -> Result<Staged> {
        if let Storage::Linked(entry) = self.storage {
            return Ok(Staged(Stage::Linked(entry)));
        }
        self.check_loadable()?;
        if let Some(plugin) = self.among(&standard_plugins()) {
            return Ok(Staged(Stage::Loaded(plugin)));
        }
        let copy = PrivateCopy::of(&self.bytes()?)
            .map_err(|error| self.refusal(format!("its private copy could not be made: {error}")))?;
        Ok(Staged(Stage::Copied(copy)))
    }

    /// The rest of loading.
    pub(crate) fn load_staged(&self, staged: Staged) -> Result<&'static Plugin> {
        let copy = match staged.0 {
            // SAFETY: the caller of `linked` vouched for the function.
            Stage::Linked(entry) => return unsafe { adopt(entry) }.map_err(|reason| self.refusal(reason)),
            Stage::Loaded(plugin) => return Ok(plugin),
            Stage::Copied(copy) => copy,
        };
        let mut standard = standard_plugins();
        if let Some(plugin) = self.among(&standard) {
            return Ok(plugin);
        }
        let plugin = self.open_checked(copy).map_err(|reason| self.refusal(reason))?;
        if let Storage::Embedded(bytes) = self.storage {
            standard.push((bytes, plugin));
        }
        Ok(plugin)
    }

    fn among(&self, loaded: &[Standard]) -> Option<&'static Plugin> {
        let Storage::Embedded(bytes) = self.storage else { return None };
        loaded.iter().find(|(known, _)| std::ptr::eq(*known, bytes)).map(|&(_, plugin)| plugin)
    }

    fn refusal(&self, reason: String) -> Error {
        Error::usage(format!("cannot load {self}: {reason}"))
    }

    fn open_checked(&self, copy: PrivateCopy) -> std::result::Result<&'static Plugin, String> {
        let handle = Box::leak(Box::new(copy.open()?));
        // The standard plugins were built with this host, from the same definition.
        if self.path().is_some()
            // SAFETY: only abi_stable exports this symbol, with this type, and the library is never unloaded.
            && let Ok(header) = unsafe { handle.get::<LayoutHeader>(LAYOUT_SYMBOL.as_bytes()) }
            && !layout::is_compatible(*header)
        {
            return Err(format!(
                "it claims ABI level {}, but was built against another definition of it",
                self.records.level
            ));
        }
        // SAFETY: the ABI gives the symbol this type. A plugin is native code that the user chose to trust.
        let plugin = unsafe {
            adopt(
                *handle
                    .get::<PluginEntry>(ENTRY_SYMBOL.as_bytes())
                    .map_err(|_| format!("it has no function `{ENTRY_SYMBOL}`"))?,
            )
        }?;
        let is_as_recorded = plugin.name == self.records.name
            && plugin.version == self.records.version.to_string()
            && plugin.passes.iter().map(|pass| &pass.name).eq(&self.records.passes);
        if is_as_recorded {
            Ok(plugin)
        } else {
            Err("its name, version or passes differ from those in its records".to_owned())
        }
    }
}

/// Calls a plugin's entry point, and reads what it returns.
///
/// # Safety
/// The function must behave as the ABI says, and never be unloaded.
unsafe fn adopt(entry: PluginEntry) -> std::result::Result<&'static Plugin, String> {
    // SAFETY: the caller vouches for the entry point, and so for the descriptor and all that it points to.
    unsafe {
        let descriptor = descriptors::plugin(entry(boundary::host()))?;
        let mut passes = descriptors::list(descriptor.passes)?
            .into_iter()
            .map(|pass| PassInfo::read(pass))
            .collect::<std::result::Result<Vec<_>, _>>()?;
        passes.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Box::leak(Box::new(Plugin {
            name: string(descriptor.name).unwrap_or_default(),
            version: string(descriptor.version).unwrap_or_default(),
            passes,
            dialects: boundary::items::<*const c_char>(descriptor.dialects)?
                .iter()
                .filter_map(|&text| string(text))
                .collect(),
        })))
    }
}

enum PrivateCopy {
    InMemory(File),
    OnDisk(NamedTempFile),
}

fn descriptor_path(descriptor: RawFd) -> String {
    format!("/proc/self/fd/{descriptor}")
}

impl PrivateCopy {
    fn of(bytes: &[u8]) -> io::Result<Self> {
        let has_path = |file: &File| std::fs::exists(descriptor_path(file.as_raw_fd())).unwrap_or(false);
        if let Some(mut file) = crate::supervise::memory_file().filter(has_path) {
            return file.write_all(bytes).map(|()| Self::InMemory(file));
        }
        let mut file = tempfile::Builder::new().prefix("dynpass-plugin-").rand_bytes(12).tempfile()?;
        file.write_all(bytes).map(|()| Self::OnDisk(file))
    }

    fn open(self) -> std::result::Result<Handle, String> {
        let open = |path: &str| {
            // SAFETY: this runs the library's constructors, which is what the user asked for.
            let opened = unsafe { Handle::open(Some(path), RTLD_NOW | RTLD_LOCAL) };
            opened.map_err(|error| error.to_string().replace(&format!("{path}: "), ""))
        };
        match self {
            // The descriptor stays open: if its number were used again, `dlopen` would return this library.
            Self::InMemory(file) => open(&descriptor_path(file.into_raw_fd())),
            Self::OnDisk(file) => open(&file.path().to_string_lossy()),
        }
    }
}
