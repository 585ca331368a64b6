//! A hash for names that outlive a process. std's hashers may change from one build to the next.

/// FNV-1a. It tells honest inputs apart, and is no defence against chosen ones.
pub fn stable(bytes: &[u8]) -> u64 {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix)
}

#[test]
fn it_is_fnv_1a() {
    assert_eq!(stable(b"foobar"), 0x8594_4171_f739_67e8);
}
