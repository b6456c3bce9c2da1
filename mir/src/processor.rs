//! What llc's flags say of the processor, beyond the registers that they reserve.

/// The default is a little-endian processor of which nothing is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Processor {
    /// Whether the triple says so.
    pub is_big_endian: bool,
    /// Whether it has SVE's registers, in streaming mode at least.
    pub has_sve: bool,
    /// Whether NEON is switched off, or may be illegal because the code may run in streaming mode.
    pub lacks_neon: bool,
    /// Whether llc tracks liveness lane by lane, and so reads tuples of which some members are dead.
    pub tracks_lanes: bool,
}

impl Processor {
    /// Adds what these llc flags say.
    pub fn add_llc_args(&mut self, args: &[String]) {
        for arg in args {
            self.lacks_neon |= arg.contains("-force-streaming")
                || arg.contains("-mattr=") && switches_neon_off(arg);
            self.tracks_lanes |= switches_lanes_on(arg);
            match arg.trim_start_matches('-').split_once('=') {
                Some(("mtriple", triple)) => self.is_big_endian = triple.starts_with("aarch64_be"),
                Some(("mattr", list)) => {
                    self.has_sve |= list
                        .split(',')
                        .any(|own| own.starts_with("+sve") || own.starts_with("+sme"));
                }
                _ => {}
            }
        }
    }
}

/// For a list such as `+sve,-neon`.
pub(crate) fn switches_neon_off(features: &str) -> bool {
    features.split([',', '=']).any(|own| own == "-neon" || own == "-fp-armv8")
}

fn switches_lanes_on(arg: &str) -> bool {
    let flag = arg.trim_start_matches('-');
    let (name, value) = flag.split_once('=').unwrap_or((flag, "true"));
    matches!(name, "enable-subreg-liveness" | "aarch64-enable-subreg-liveness-tracking")
        && matches!(value, "true" | "True" | "TRUE" | "1")
}
