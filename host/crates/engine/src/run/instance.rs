//! A pass with its options: the only place that calls a pass's functions.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use dynpass_abi::{ASSUMES_DISTINCT_ARGUMENTS, OptionValue, PassInstance, Slice};

use super::options::Setting;
use crate::boundary::{Output, Unit};
use crate::plugins::{PassInfo, string};

pub(super) struct Instance {
    pub info: &'static PassInfo,
    pub assumes_distinct_arguments: bool,
    state: *mut c_void,
    /// The plugin may keep pointers to these.
    _options: (Vec<Option<Setting>>, Vec<OptionValue>),
}

/// What a pass's first phase made.
pub(super) struct Summary<'a> {
    instance: &'a Instance,
    data: *mut c_void,
}

// SAFETY: the ABI has a pass accept its state on any thread, and on several at once.
unsafe impl Send for Instance {}
// SAFETY: as above.
unsafe impl Sync for Instance {}
// SAFETY: the same holds for a summary.
unsafe impl Sync for Summary<'_> {}

impl Instance {
    /// Hands the options to the pass, which may refuse them.
    pub fn new(info: &'static PassInfo, settings: Vec<Option<Setting>>) -> Result<Self, String> {
        let value = |setting: &Option<Setting>| match setting {
            Some(Setting { integer, real, text }) => {
                OptionValue { is_set: true, integer: *integer, real: *real, text: text.as_ptr() }
            }
            None => OptionValue { is_set: false, integer: 0, real: 0.0, text: c"".as_ptr() },
        };
        let mut values: Vec<OptionValue> = settings.iter().map(value).collect();
        let mut made = PassInstance { state: null_mut(), assumptions: 0, error: null() };
        match info.descriptor.create {
            // SAFETY: the arguments are as the ABI says, and the values live as long as the instance.
            Some(create) => unsafe { create(Slice::of(&values), &mut made) },
            None => made.state = values.as_mut_ptr().cast(),
        }
        // SAFETY: the ABI has the pass leave null or a string here.
        if let Some(error) = unsafe { string(made.error) } {
            return Err(error);
        }
        let assumes_distinct_arguments = made.assumptions & ASSUMES_DISTINCT_ARGUMENTS != 0;
        Ok(Self { info, assumes_distinct_arguments, state: made.state, _options: (settings, values) })
    }

    /// Runs the first phase, if the pass has one.
    pub fn summarize(&self, unit: Unit) -> (Summary<'_>, Output) {
        let mut data = null_mut();
        let output = unit.lend(|unit| {
            if let Some(summarize) = self.info.descriptor.summarize {
                // SAFETY: the state is this pass's, and the unit is lent for this call.
                data = unsafe { summarize(self.state, unit) };
            }
        });
        (Summary { instance: self, data }, output)
    }
}

impl Summary<'_> {
    fn call(
        &self,
        phase: Option<unsafe extern "C" fn(*mut c_void, *mut c_void, *mut dynpass_abi::Unit)>,
        unit: Unit,
    ) -> Output {
        // SAFETY: the state and the summary are this pass's, and the unit is lent for this call.
        phase
            .map(|phase| unit.lend(|unit| unsafe { phase(self.instance.state, self.data, unit) }))
            .unwrap_or_default()
    }

    /// Runs the function phase on one unit.
    pub fn run(&self, unit: Unit) -> Output {
        self.call(self.instance.info.descriptor.run, unit)
    }

    /// Runs the last phase.
    pub fn finish(&self, unit: Unit) -> Output {
        self.call(self.instance.info.descriptor.finish, unit)
    }
}

impl Drop for Summary<'_> {
    fn drop(&mut self) {
        if let Some(discard) = self.instance.info.descriptor.discard.filter(|_| !self.data.is_null()) {
            // SAFETY: `summarize` made it, and nothing uses it after this.
            unsafe { discard(self.data) }
        }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if let Some(destroy) = self.info.descriptor.destroy.filter(|_| self.info.descriptor.create.is_some())
        {
            // SAFETY: `create` made it, and nothing uses it after this.
            unsafe { destroy(self.state) }
        }
    }
}
