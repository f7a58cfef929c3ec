//! Loading a plugin: the first moment at which its code runs.
#![allow(unsafe_code)]

use std::ffi::c_char;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use dynpass_abi::layout::{self, LAYOUT_SYMBOL, LayoutHeader};
use dynpass_abi::{ENTRY_SYMBOL, PluginEntry};
use libloading::os::unix::{Library as Handle, RTLD_LOCAL, RTLD_NOW};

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
        // A standard plugin cannot change, so an embedder that makes many plans loads it once.
        static STANDARD: Mutex<Vec<(usize, &Plugin)>> = Mutex::new(Vec::new());
        let refusal = |reason| Error::usage(format!("cannot load {self}: {reason}"));
        if let Storage::Linked(entry) = self.storage {
            // SAFETY: the caller of `linked` vouched for the function.
            return unsafe { adopt(entry) }.map_err(refusal);
        }
        self.check_loadable()?;
        let bytes = self.bytes()?;
        let mut standard = STANDARD.lock().unwrap_or_else(PoisonError::into_inner);
        let address = self.path().is_none().then_some(bytes.as_ptr().addr());
        if let Some(&(_, plugin)) = standard.iter().find(|(known, _)| Some(*known) == address) {
            return Ok(plugin);
        }
        let plugin = self.open_checked(&bytes).map_err(refusal)?;
        standard.extend(address.map(|address| (address, plugin)));
        Ok(plugin)
    }

    fn open_checked(&self, bytes: &[u8]) -> std::result::Result<&'static Plugin, String> {
        let handle = Box::leak(Box::new(open_copy(bytes)?));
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

fn open_copy(bytes: &[u8]) -> std::result::Result<Handle, String> {
    let open = |path: &str| {
        // SAFETY: this runs the library's constructors, which is what the user asked for.
        let opened = unsafe { Handle::open(Some(path), RTLD_NOW | RTLD_LOCAL) };
        opened.map_err(|error| error.to_string().replace(&format!("{path}: "), ""))
    };
    let copy_error = |error: io::Error| format!("its private copy could not be made: {error}");
    #[cfg(target_os = "linux")]
    if let Some(mut file) = crate::supervise::memory_file() {
        use std::os::fd::IntoRawFd;
        file.write_all(bytes).map_err(copy_error)?;
        // The descriptor stays open: if its number were used again, `dlopen` would return this library.
        let path = format!("/proc/self/fd/{}", file.into_raw_fd());
        if std::fs::exists(&path).unwrap_or(false) {
            return open(&path);
        }
    }
    let mut file =
        tempfile::Builder::new().prefix("dynpass-plugin-").rand_bytes(12).tempfile().map_err(copy_error)?;
    file.write_all(bytes).map_err(copy_error)?;
    open(&file.path().to_string_lossy())
}
