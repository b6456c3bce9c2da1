//! The registers that an operating system or a target feature keeps for itself.

use crate::{Bank, Unit, UnitSet};

pub(crate) const PLATFORM_REGISTER: Unit = Unit::new(Bank::General, 18);

const DARWIN: &[&str] =
    &["darwin", "macos", "ios", "tvos", "watchos", "xros", "visionos", "driverkit", "bridgeos"];
const WINDOWS: &[&str] = &["windows", "win32", "mingw32", "cygwin"];

/// How a part of a triple starts, and the general registers that this reserves.
const BY_TRIPLE: [(&[&str], &[u8]); 5] = [
    (DARWIN, &[18, 29]),
    (WINDOWS, &[18, 29]),
    (&["android", "fuchsia", "ohos", "liteos"], &[18]),
    (&["arm64ec"], &[13, 14, 23, 24, 28]),
    (&["aarch64_lfi"], &[25, 26, 27, 28]),
];

pub(crate) fn general(numbers: &[u8]) -> UnitSet {
    numbers.iter().map(|number| Unit::new(Bank::General, *number)).collect()
}

pub(crate) fn is_windows(triple: &str) -> bool {
    triple.split('-').any(|part| WINDOWS.iter().any(|name| part.starts_with(name)))
}

pub(crate) fn reserved_by_triple(triple: &str) -> UnitSet {
    let has = |names: &[&str]| {
        triple.split('-').any(|part| names.iter().any(|name| part.starts_with(name)))
    };
    let lists = BY_TRIPLE.iter().filter(|(names, _)| !triple.is_empty() && has(names));
    let vectors = (16..32).filter(|_| triple.starts_with("arm64ec"));
    let vectors = vectors.map(|number| Unit::new(Bank::Vector, number)).collect();
    lists.fold(vectors, |all, (_, numbers)| all | general(numbers))
}

/// `earlier`, changed by a list such as `+reserve-x20,-reserve-x21`. The last word on a register wins.
pub(crate) fn reserved_by_features(earlier: UnitSet, features: &str) -> UnitSet {
    features.to_ascii_lowercase().split(',').fold(earlier, |all, feature| {
        let number = feature.trim_start_matches(['+', '-']).strip_prefix("reserve-x");
        let number = number.and_then(|number| number.parse().ok()).filter(|n| *n <= 30 && *n != 19);
        let named = general(number.as_slice());
        if feature.starts_with('-') { all - named } else { all | named }
    })
}
